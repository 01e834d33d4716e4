/* manual.c - prints allot.conf(5) with the knobs' entries made afresh from the table. */
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "config/knob.h"

#define BEGIN_MARK ".\\\" What follows is made from the table of knobs by `make update-man`.\n"
#define END_MARK ".\\\" End of what is made.\n"

enum {
    PAGE_BYTES_MAX = 1 << 20,
    LINE_COLUMNS = 78,
};

static void print_escaped(struct span text)
{
    if (text.data[0] == '.' || text.data[0] == '\'')
        fputs("\\&", stdout);
    for (size_t at = 0; at < text.len; at++) {
        if (text.data[at] == '\\')
            fputs("\\e", stdout);
        else
            putchar(text.data[at]);
    }
}

/* Each sentence starts a line, as mdoc wants. */
static void print_prose(const char *text)
{
    struct span rest = span_of(text), word;
    size_t column = 0;

    while (span_next_word(&rest, " ", &word)) {
        if (column > 0)
            putchar(column + word.len < LINE_COLUMNS ? ' ' : '\n');
        column = (column + word.len < LINE_COLUMNS ? column + 1 : 0) + word.len;
        print_escaped(word);
        if (word.data[word.len - 1] == '.' || rest.len == 0) {
            putchar('\n');
            column = 0;
        }
    }
}

static void print_type(const struct knob *knob)
{
    static const char *const types[] = {
        [KNOB_TYPE_STRING] = "Text",        [KNOB_TYPE_PATH] = "A path",
        [KNOB_TYPE_LIST] = "A list",        [KNOB_TYPE_CHOICE] = "One of",
        [KNOB_TYPE_BOOL] = "True or false", [KNOB_TYPE_INT] = "A whole number",
        [KNOB_TYPE_SECONDS] = "Seconds",    [KNOB_TYPE_REAL] = "A number",
        [KNOB_TYPE_EXPR] = "An expression", [KNOB_TYPE_REGEX] = "A regular expression",
    };
    strvec choices = text_split(knob->choices != NULL ? knob->choices : "", " ");
    struct buf text = { 0 };

    buf_puts(&text, types[knob->type]);
    for (size_t i = 0; i < choices.count; i++)
        buf_printf(&text, "%s %s",
                   i == 0                  ? ""
                   : i + 1 < choices.count ? ","
                                           : " and",
                   choices.items[i]);
    /* A bound this high only keeps the number from overflowing. */
    if (knob->max >= INT32_MAX)
        buf_printf(&text, ", at least %.10g", knob->min);
    else if (knob->min != 0 || knob->max != 0)
        buf_printf(&text, " from %.10g to %.10g", knob->min, knob->max);
    buf_putc(&text, '.');
    print_prose(buf_text(&text));
    strvec_free(&choices);
    buf_free(&text);
}

/* The page is the same wherever the build installs to. */
static void print_default(const char *initial)
{
    static const char *const directories[][2] = { { LOCALSTATEDIR "/", "/var/" },
                                                  { SYSCONFDIR "/", "/etc/" } };
    const char *directory = "";

    for (size_t i = 0; i < ARRAY_SIZE(directories); i++) {
        if (text_starts(initial, directories[i][0])) {
            initial += strlen(directories[i][0]);
            directory = directories[i][1];
        }
    }
    printf("Default:\n.Ql \"\\&%s", directory);
    for (; *initial != '\0'; initial++) {
        if (*initial == '"' || *initial == '\\')
            fputs(*initial == '"' ? "\\(dq" : "\\e", stdout);
        else
            putchar(*initial);
        if ((*initial == ',' || *initial == '|') && initial[1] != ' ' && initial[1] != '|')
            fputs("\\:", stdout); /* a line may break here */
    }
    puts("\" .");
}

static void print_section(const struct knob_section *section)
{
    printf(".Ss %s\n.Bl -tag -width Ds\n", section->title);
    for (const struct knob *knob = section->knobs; knob < section->knobs + section->count; knob++) {
        printf(".It Cm %s\n", knob->name);
        print_prose(knob->help);
        print_type(knob);
        if (knob->initial != NULL)
            print_default(knob->initial);
    }
    puts(".El");
}

int main(int argc, char **argv)
{
    const struct knob_section *section;
    const char *begin = NULL, *end = NULL;
    struct buf page = { 0 };

    if (argc == 2 && file_read_text(argv[1], PAGE_BYTES_MAX, &page, NULL) == 0 &&
        (begin = strstr(buf_text(&page), BEGIN_MARK)) != NULL)
        end = strstr(begin, END_MARK);
    if (end == NULL) {
        fputs("usage: manual PAGE, where the page has the two comments that mark the knobs\n",
              stderr);
    } else {
        printf("%.*s" BEGIN_MARK, (int)(begin - page.data), page.data);
        for (size_t i = 0; (section = knob_section_at(i)) != NULL; i++)
            print_section(section);
        fputs(end, stdout);
    }
    buf_free(&page);
    return end != NULL && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
