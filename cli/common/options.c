#include "cli/common/options.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/text.h"

enum {
    OPTION_HELP = -2,
    HELP_COLUMN = 28,
};

static const struct option_spec help_option = { OPTION_HELP, "help h", NULL, "Show this text.",
                                                false };

/* All options by number: the command's own, the shared ones, then -help. NULL past the last. */
static const struct option_spec *spec_at(const struct options *options, size_t index)
{
    const struct option_spec *const *more = options->shared;
    const struct option_spec *table = options->own;

    do {
        for (; table != NULL && table->names != NULL; table++) {
            if (index-- == 0)
                return table;
        }
        table = more != NULL ? *more++ : NULL;
    } while (table != NULL);
    return index == 0 ? &help_option : NULL;
}

static struct span main_name(const struct option_spec *spec)
{
    return (struct span){ spec->names, strcspn(spec->names, " ") };
}

/* The command has not cleaned up, and need not: skip the leak check that exit() may run. */
static _Noreturn void leave(int status)
{
    fflush(stdout);
    _exit(status);
}

void options_fail(const struct options *options, const char *format, ...)
{
    va_list args;

    fprintf(stderr, "allot %s: ", options->argv[0]);
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
    fprintf(stderr, "\nUsage: %s\nTry `allot %s -help`.\n", options->synopsis, options->argv[0]);
    leave(EXIT_USAGE);
}

static _Noreturn void show_help(const struct options *options)
{
    const struct option_spec *spec;

    printf("Usage: %s\n\n", options->synopsis);
    for (size_t i = 0; (spec = spec_at(options, i)) != NULL; i++) {
        struct span names = span_of(spec->names), name;
        int width = 0;

        while (span_next_word(&names, " ", &name))
            width += printf("%s -%.*s", width > 0 ? "," : " ", SPAN_ARGS(name));
        if (spec->argument != NULL)
            width += printf(" %s", spec->argument);
        if (width >= HELP_COLUMN) {
            putchar('\n');
            width = 0;
        }
        printf("%*s%s\n", HELP_COLUMN - width, "", spec->help);
    }
    leave(EXIT_SUCCESS);
}

static bool has_spelling(const struct option_spec *spec, struct span typed)
{
    struct span names = span_of(spec->names), name;

    while (span_next_word(&names, " ", &name)) {
        if (name.len == typed.len && strncasecmp(name.data, typed.data, typed.len) == 0)
            return true;
    }
    return false;
}

static const struct option_spec *find_spec(const struct options *options, struct span typed)
{
    const struct option_spec *spec, *found = NULL;
    struct buf candidates = { 0 };
    size_t count = 0;

    for (size_t i = 0; (spec = spec_at(options, i)) != NULL; i++) {
        if (has_spelling(spec, typed))
            return spec;
    }
    for (size_t i = 0; (spec = spec_at(options, i)) != NULL; i++) {
        struct span name = main_name(spec);

        if (typed.len < name.len && strncasecmp(name.data, typed.data, typed.len) == 0) {
            buf_printf(&candidates, "%s-%.*s", count++ > 0 ? " or " : "", SPAN_ARGS(name));
            found = spec;
        }
    }
    if (found == NULL)
        options_fail(options, "unknown option -%.*s", SPAN_ARGS(typed));
    if (count > 1)
        options_fail(options, "-%.*s could be %s", SPAN_ARGS(typed), buf_text(&candidates));
    buf_free(&candidates);
    return found;
}

/* "-" names standard input, and "-5" is a number. */
static bool looks_like_option(const char *word)
{
    return word[0] == '-' && word[1] != '\0' && !ascii_digit(word[1]) && word[1] != '.';
}

static const char *peek(const struct options *options)
{
    return options->taken + 1 < options->argc ? options->argv[options->taken + 1] : NULL;
}

const char *options_argument(struct options *options)
{
    if (peek(options) == NULL)
        options_fail(options, "an argument is missing after %s", options->argv[options->taken]);
    options->value = options->argv[++options->taken];
    return options->value;
}

const char *options_more(struct options *options)
{
    const char *word = peek(options);

    return word == NULL || looks_like_option(word) ? NULL : options_argument(options);
}

static int read_option(struct options *options, const char *word)
{
    const char *typed = word + (word[1] == '-' ? 2 : 1);
    const char *end = typed + strcspn(typed, ":=");
    const struct option_spec *spec =
        find_spec(options, (struct span){ typed, (size_t)(end - typed) });

    if (spec->id == OPTION_HELP)
        show_help(options);
    if ((*end == ':' && !spec->takes_modifiers) || (*end == '=' && spec->argument == NULL))
        options_fail(options, "-%.*s takes nothing after '%c'", SPAN_ARGS(main_name(spec)), *end);
    options->modifiers = *end == ':' ? end + 1 : "";
    options->value = *end == '=' ? end + 1 : NULL;
    if (spec->argument != NULL && options->value == NULL)
        options_argument(options);
    return spec->id;
}

int options_next(struct options *options)
{
    const char *word = peek(options);

    if (word == NULL)
        return OPTION_END;
    options->taken++;
    if (options->only_operands || !looks_like_option(word) ||
        (options->dashed_operands && strpbrk(word, " (\"+*/.") != NULL &&
         strchr(word, '=') == NULL)) {
        options->value = word;
        return OPTION_OPERAND;
    }
    if (strcmp(word, "--") == 0) {
        options->only_operands = true;
        return options_next(options);
    }
    return read_option(options, word);
}

int64_t options_int(const struct options *options, int64_t min, int64_t max)
{
    int64_t number;

    if (!text_to_int(options->value, &number) || number < min || number > max)
        options_fail(options, "\"%s\" is not a whole number from %" PRId64 " to %" PRId64,
                     options->value, min, max);
    return number;
}

double options_real(const struct options *options, double min, double max)
{
    double number;

    if (!text_to_real(options->value, &number) || number < min || number > max)
        options_fail(options, "\"%s\" is not a number from %g to %g", options->value, min, max);
    return number;
}
