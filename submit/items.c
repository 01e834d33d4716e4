#include "submit/items.h"

#include <ctype.h>
#include <glob.h>
#include <sys/param.h>

#include "config/source.h"
#include "submit/item_table.h"

#define BLANKS " \t"

enum list_kind {
    LIST_NONE,
    LIST_IN,
    LIST_FROM,
    LIST_MATCHING,
};

struct slice {
    bool has[3]; /* start, end and stride */
    int64_t values[3];
};

/* What the words between the keyword and the list ask for. */
struct list_options {
    enum list_kind kind;
    bool skips_files, skips_dirs;
    bool is_table; /* under a heading that can name the variables */
    struct slice slice;
};

/* Cuts the word off `*text` if that starts with it. */
static bool take_word(const char **text, const char *word)
{
    size_t len = strlen(word);

    if (!text_starts_folded(*text, word) || strchr(BLANKS "([", (*text)[len]) == NULL)
        return false;
    *text += len + strspn(*text + len, BLANKS);
    return true;
}

/* Sets `head` to what comes before the keyword, and moves `*text` past that. */
static enum list_kind find_keyword(const char **text, struct span *head)
{
    static const char *const keywords[] = {
        [LIST_IN] = "in", [LIST_FROM] = "from", [LIST_MATCHING] = "matching"
    };

    for (head->data = *text; **text != '\0'; *text += strspn(*text, BLANKS)) {
        head->len = (size_t)(*text - head->data);
        for (enum list_kind kind = LIST_IN; kind <= LIST_MATCHING; kind++) {
            if (take_word(text, keywords[kind]))
                return kind;
        }
        *text += strcspn(*text, BLANKS);
    }
    head->len = (size_t)(*text - head->data);
    return LIST_NONE;
}

/* The variables are the names at the end of `head`, which is left holding the count. */
static void take_variables(struct span *head, strvec *variables)
{
    struct span rest = *head, word;
    size_t count_len = 0;

    while (span_next_word(&rest, LIST_SEPARATORS, &word)) {
        if (macro_name_is_valid(word) &&
            (isalpha((unsigned char)*word.data) || *word.data == '_')) {
            vec_push(variables, span_dup(word));
        } else {
            strvec_free(variables);
            count_len = head->len - rest.len;
        }
    }
    head->len = count_len;
}

static int read_count(struct span text, int64_t *count, struct allot_err *err)
{
    char *expression = span_dup(span_trim(text));
    int rc = 0;

    *count = 1;
    if (strspn(expression, "0123456789") > 18) /* it would overflow, and so be 0 */
        *count = INT64_MAX;
    else if (*expression != '\0' && !text_to_int(expression, count) &&
             !value_to_int(macro_evaluate(expression, NULL, NULL), count))
        rc = err_set(err, "expected a number of jobs, not \"%s\"", expression);
    else if (*count < 0)
        rc = err_set(err, "the number of jobs is negative");
    free(expression);
    return rc;
}

/* As Python's, but the stride is positive. What does not look like one is left for the list. */
static int take_slice(const char **text, struct slice *slice, struct allot_err *err)
{
    const char *at = *text;

    if (*at != '[' || at[1 + strspn(at + 1, "-0123456789: ")] != ']' ||
        strchr(BLANKS "(", strchr(at, ']')[1]) == NULL)
        return 0;
    for (size_t part = 0; part < ARRAY_SIZE(slice->has) && (part == 0 || *at == ':'); part++) {
        char *end;

        slice->values[part] = strtoll(++at, &end, 10);
        slice->has[part] = end > at;
        at = end + strspn(end, " ");
    }
    if (*at != ']' || (slice->has[2] && slice->values[2] < 1))
        return err_set(err, "expected a slice such as [1:9:2]");
    *text = at + 1 + strspn(at + 1, BLANKS);
    return 0;
}

static size_t slice_bound(const struct slice *slice, size_t part, size_t count, size_t otherwise)
{
    int64_t bound = slice->values[part];

    if (!slice->has[part])
        return otherwise;
    return (size_t)(bound < 0 ? MAX(bound + (int64_t)count, 0) : MIN(bound, (int64_t)count));
}

static void add_rows(strvec *rows, enum list_kind kind, struct span line)
{
    struct span word;

    if (kind == LIST_FROM && span_trim(line).len > 0)
        vec_push(rows, span_dup(line));
    while (kind != LIST_FROM && span_next_word(&line, LIST_SEPARATORS, &word))
        vec_push(rows, span_dup(word));
}

static int check_row_count(const strvec *rows, struct allot_err *err)
{
    if (rows->count <= SUBMIT_JOBS_MAX)
        return 0;
    return err_set(err, "the list is longer than the limit of %d items", SUBMIT_JOBS_MAX);
}

static int read_parenthesized(strvec *rows, enum list_kind kind, const char *list,
                              struct script *script, struct allot_err *err)
{
    bool is_closed = text_ends(list, ")");
    const char *line;

    add_rows(rows, kind, (struct span){ list + 1, strlen(list) - 1 - is_closed });
    while (!is_closed && (line = script_next_line(script)) != NULL) {
        is_closed = line[0] == ')';
        if (!is_closed)
            add_rows(rows, kind, span_of(line));
        if (check_row_count(rows, err) < 0)
            return -1;
    }
    return is_closed ? 0 : err_set(err, "the list has no closing ) at the start of a line");
}

static int read_rows_from(strvec *rows, const char *source, struct allot_err *err)
{
    struct buf text = { 0 };
    int rc = source_read(source, SUBMIT_FILE_BYTES_MAX, &text, err);
    struct span rest = span_of(buf_text(&text)), line;

    while (rc == 0 && span_next_line(&rest, &line)) {
        add_rows(rows, LIST_FROM, line);
        rc = check_row_count(rows, err);
    }
    buf_free(&text);
    return rc;
}

/* Replaces the patterns by the paths that match them, each once. A directory's ends in /. */
static void match_patterns(strvec *rows, const struct list_options *options)
{
    struct map paths = { 0 };

    vec_foreach (pattern, rows) {
        glob_t found = { 0 };

        glob(*pattern, GLOB_MARK, NULL, &found);
        for (size_t i = 0; i < found.gl_pathc; i++) {
            const char *path = found.gl_pathv[i];
            bool is_dir = text_ends(path, "/");

            if (!(is_dir ? options->skips_dirs : options->skips_files))
                map_entry(&paths, path);
        }
        globfree(&found);
    }
    strvec_free(rows);
    map_foreach (entry, &paths)
        vec_push(rows, xstrdup(entry->key));
    map_free(&paths, NULL);
}

static int read_list(struct items *items, struct list_options *options, const char *list,
                     bool is_sealed, struct script *script, struct allot_err *err)
{
    int rc = 0;

    options->skips_dirs = options->kind == LIST_MATCHING && take_word(&list, "files");
    options->skips_files = options->kind == LIST_MATCHING && take_word(&list, "dirs");
    if (options->kind == LIST_MATCHING)
        take_word(&list, "any");
    options->is_table = options->kind == LIST_FROM && take_word(&list, "table");
    if (take_slice(&list, &options->slice, err) < 0)
        return -1;
    if (is_sealed &&
        (options->kind == LIST_MATCHING || (options->kind == LIST_FROM && *list != '(')))
        return err_set(err, "files cannot be read here");
    if (*list == '(')
        rc = read_parenthesized(&items->rows, options->kind, list, script, err);
    else if (options->kind != LIST_FROM)
        add_rows(&items->rows, options->kind, span_of(list));
    else if (*list == '\0')
        rc = err_set(err, "expected a file or a list after `from`");
    else
        rc = read_rows_from(&items->rows, list, err);
    if (rc == 0 && options->kind == LIST_MATCHING)
        match_patterns(&items->rows, options);
    return rc;
}

static int read_expanded(struct items *items, const char *text, bool is_sealed,
                         struct script *script, struct allot_err *err)
{
    struct span head;
    struct list_options options = { .kind = find_keyword(&text, &head) };

    if (options.kind == LIST_NONE)
        vec_push(&items->rows, xstrdup(""));
    else
        take_variables(&head, &items->variables);
    if (read_count(head, &items->jobs_each, err) < 0 ||
        (options.kind != LIST_NONE && read_list(items, &options, text, is_sealed, script, err) < 0))
        return -1;
    if (options.is_table && items->rows.count > 0 &&
        item_table_read(&items->rows, &items->variables, &items->warnings, err) < 0)
        return -1;
    if (options.kind != LIST_NONE && items->variables.count == 0)
        vec_push(&items->variables, xstrdup("Item"));
    items->separators = options.is_table ? UNIT_SEPARATOR : "," BLANKS;
    items->first = slice_bound(&options.slice, 0, items->rows.count, 0);
    items->end = slice_bound(&options.slice, 1, items->rows.count, items->rows.count);
    items->stride = MAX(slice_bound(&options.slice, 2, items->rows.count, 1), 1);
    return 0;
}

int items_read(struct items *items, struct description *description, const char *arguments,
               struct script *script, struct allot_err *err)
{
    struct buf expanded = { 0 };
    int rc = macro_expand(&description->scope, span_of(arguments), &expanded, err);
    char *text = span_dup(span_trim(span_of(buf_text(&expanded))));

    if (rc == 0)
        rc = read_expanded(items, text, description->is_sealed, script, err);
    free(text);
    buf_free(&expanded);
    return rc;
}

size_t items_selected(const struct items *items)
{
    return items->end > items->first ? (items->end - items->first - 1) / items->stride + 1 : 0;
}

void items_assign(const struct items *items, const char *row, struct settings *settings,
                  const char *origin)
{
    const char *separators =
        strstr(row, UNIT_SEPARATOR) != NULL ? UNIT_SEPARATOR : items->separators;

    row += strspn(row, BLANKS);
    for (size_t i = 0; i < items->variables.count; i++) {
        struct span value = { row, strcspn(row, i + 1 < items->variables.count ? separators : "") };

        if (items->variables.items[i][0] != '\0')
            settings_put(settings, items->variables.items[i], span_trim(value), origin)->used =
                true;
        row += value.len;
        /* `a , b` is two values, as are `a,b` and `a b`. */
        row += strspn(row, BLANKS);
        row += *row != '\0' && strchr(separators, *row) != NULL;
        row += strspn(row, BLANKS);
    }
}

void items_free(struct items *items)
{
    strvec_free(&items->variables);
    strvec_free(&items->rows);
    strvec_free(&items->warnings);
    *items = (struct items){ 0 };
}
