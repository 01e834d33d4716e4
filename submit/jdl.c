#include "submit/jdl.h"

#include <strings.h>

#include "classad/print.h"

#define DEFAULT_MEMORY_MIB_PER_CORE 2048
#define DEFAULT_DISK_MIB_PER_CORE 10240

enum {
    CORES_MAX = 1000000
};

struct reader {
    struct description *description;
    struct span rest;
    size_t line;
    int64_t cores;
};

/* One `Tag = value`, the value being in ClassAds' new syntax. */
struct tag {
    const char *name;
    const char *origin;
    struct span text;
    const struct term *term; /* NULL if the text is no expression, as 15GB is not */
};

/* Appends the value as the submit command takes it. */
typedef int tag_converter(struct reader *reader, const struct tag *tag, struct buf *out,
                          struct allot_err *err);

bool jdl_recognize(struct span text)
{
    size_t lines = 0, terminated = 0;
    struct span line, word;
    bool is_bracketed = false;

    while (span_next_line(&text, &line)) {
        line = span_trim(line);
        if (line.len == 0 || line.data[0] == '#')
            continue;
        is_bracketed |= lines++ == 0 && line.data[0] == '[';
        terminated +=
            memchr(line.data, ';', line.len) != NULL &&
            (line.data[line.len - 1] == ';' || memmem(line.data, line.len, "\";", 2) != NULL);
        if (span_next_word(&line, " \t", &word) && span_equals_folded(word, "queue") &&
            memchr(line.data, ';', line.len) == NULL)
            return false;
    }
    return is_bracketed || terminated > 1 || (terminated == 1 && lines == 1);
}

static bool is_string(const struct term *term)
{
    return term != NULL && term->kind == TERM_LITERAL && term->literal.type == VALUE_STRING;
}

/* A string, or a list of them. */
static int add_strings(const struct tag *tag, char separator, struct buf *out,
                       struct allot_err *err)
{
    bool is_list = tag->term != NULL && tag->term->kind == TERM_LIST;
    const struct term *items = is_list ? tag->term->operands : tag->term;

    for (size_t i = 0; i < (is_list ? tag->term->count : 1); i++) {
        if (items == NULL || !is_string(&items[i]))
            return err_set(err, "expected a string in double quotes, or a list of them in { }");
        buf_repeat(out, separator, i > 0);
        buf_puts(out, items[i].literal.string);
    }
    return 0;
}

static int as_names(struct reader *reader, const struct tag *tag, struct buf *out,
                    struct allot_err *err)
{
    (void)reader;
    return add_strings(tag, ',', out, err);
}

/* Words in HTCondor's new syntax, so that single quotes group them. */
static int as_words(struct reader *reader, const struct tag *tag, struct buf *out,
                    struct allot_err *err)
{
    struct buf words = { 0 };
    int rc = add_strings(tag, ' ', &words, err);

    (void)reader;
    buf_putc(out, '"');
    for (const char *c = buf_text(&words); *c != '\0'; c++)
        buf_repeat(out, *c, *c == '"' ? 2 : 1);
    buf_putc(out, '"');
    buf_free(&words);
    return rc;
}

static int as_expression(struct reader *reader, const struct tag *tag, struct buf *out,
                         struct allot_err *err)
{
    (void)reader;
    if (tag->term == NULL)
        return expr_check(tag->text, SYNTAX_NEW, err);
    term_print(out, tag->term, SYNTAX_OLD);
    return 0;
}

/* Numbers and sizes come bare, in quotes, or as the one string of a list. */
static void add_scalar(const struct tag *tag, struct buf *out)
{
    if (add_strings(tag, ',', out, NULL) < 0) {
        buf_truncate(out, 0);
        buf_add(out, tag->text.data, tag->text.len);
    }
}

static int as_count(struct reader *reader, const struct tag *tag, struct buf *out,
                    struct allot_err *err)
{
    int64_t count;

    (void)reader;
    add_scalar(tag, out);
    if (!text_to_int(buf_text(out), &count) || count < 0)
        return err_set(err, "expected a whole number, not %.*s", SPAN_ARGS(tag->text));
    return 0;
}

static int as_cores(struct reader *reader, const struct tag *tag, struct buf *out,
                    struct allot_err *err)
{
    add_scalar(tag, out);
    if (!text_to_int(buf_text(out), &reader->cores) || reader->cores < 1 ||
        reader->cores > CORES_MAX)
        return err_set(err, "expected from 1 to %d cores, not %.*s", CORES_MAX,
                       SPAN_ARGS(tag->text));
    return 0;
}

/* A size with no unit is in MB. */
static int as_size(struct reader *reader, const struct tag *tag, struct buf *out,
                   struct allot_err *err)
{
    size_t digits;
    const char *unit;

    (void)reader;
    add_scalar(tag, out);
    digits = strspn(buf_text(out), "0123456789.");
    unit = buf_text(out) + digits + strspn(buf_text(out) + digits, " ");
    if (digits == 0 || (*unit != '\0' && strchr("kmgt", ascii_lower(*unit)) == NULL))
        return err_set(err, "expected a size in MB or GB, not %.*s", SPAN_ARGS(tag->text));
    if (*unit == '\0')
        buf_puts(out, "MB");
    return 0;
}

static const struct known_tag {
    const char *name;
    const char *command;
    tag_converter *convert;
} known_tags[] = {
    { "Executable", "executable", as_names },
    { "Arguments", "arguments", as_words },
    { "Environment", "environment", as_words },
    { "StdInput", "input", as_names },
    { "StdOutput", "output", as_names },
    { "StdError", "error", as_names },
    { "InputFile", "transfer_input_files", as_names },
    { "InputSandbox", "transfer_input_files", as_names },
    { "OutputFile", "transfer_output_files", as_names },
    { "OutputSandbox", "transfer_output_files", as_names },
    { "JobTag", "batch_name", as_names },
    { "AccountingGroup", "accounting_group", as_names },
    { "CPUCores", "request_cpus", as_cores },
    { "GPUs", "request_gpus", as_count },
    { "RequiredMemory", "request_memory", as_size },
    { "MemorySize", "request_memory", as_size },
    { "WorkDirectorySize", "request_disk", as_size },
    { "TTL", "MY.MaxRuntime", as_count },
    { "TTL", "MY.TTL", as_count },
    { "Requirements", "requirements", as_expression },
    { "Rank", "rank", as_expression },
};

static int apply(struct reader *reader, const struct tag *tag, const char *command,
                 tag_converter *convert, struct allot_err *err)
{
    struct buf value = { 0 };
    int rc = convert(reader, tag, &value, err);

    settings_put_text(&reader->description->settings, command, buf_text(&value), tag->origin);
    buf_free(&value);
    return rc;
}

static int apply_tag(struct reader *reader, const struct tag *tag, struct allot_err *err)
{
    bool is_known = false;
    char *attribute;
    int rc = 0;

    for (size_t i = 0; i < ARRAY_SIZE(known_tags) && rc == 0; i++) {
        if (strcasecmp(tag->name, known_tags[i].name) == 0) {
            rc = apply(reader, tag, known_tags[i].command, known_tags[i].convert, err);
            is_known = true;
        }
    }
    if (is_known)
        return rc;
    description_warn(reader->description,
                     "%s: %s is not carried out by Allot, and only becomes an attribute",
                     tag->origin, tag->name);
    attribute = xasprintf("MY.%s", tag->name);
    rc = apply(reader, tag, attribute, as_expression, err);
    free(attribute);
    return rc;
}

static int read_tag(struct reader *reader, const char *statement, const char *origin,
                    struct allot_err *err)
{
    const char *sign = statement + strcspn(statement, "=");
    struct span name = span_trim((struct span){ statement, (size_t)(sign - statement) });
    struct tag tag = { .origin = origin };
    const struct expr *expr;
    char *copy;
    int rc;

    if (*sign == '\0' || !ad_name_is_plain(name))
        return err_set(err, "%s: expected `Tag = value;`, not \"%.80s\"", origin, statement);
    tag.name = copy = span_dup(name);
    tag.text = span_trim(span_of(sign + 1));
    expr = expr_parse(reader->description->context.store, tag.text, SYNTAX_NEW, NULL);
    tag.term = expr != NULL ? expr_term(expr) : NULL;
    rc = apply_tag(reader, &tag, err) < 0 ? err_prefix(err, "%s: %s", origin, tag.name) : 0;
    expr_release(expr);
    free(copy);
    return rc;
}

/* How many bytes of the text make up the comment that it starts with, if any. */
static size_t comment_length(struct span text)
{
    bool has_two = text.len >= 2 && text.data[0] == '/';
    const char *end;

    if (has_two && text.data[1] == '*') {
        end = memmem(text.data + 2, text.len - 2, "*/", 2);
        return end != NULL ? (size_t)(end + 2 - text.data) : text.len;
    }
    if (text.data[0] != '#' && !(has_two && text.data[1] == '/'))
        return 0;
    end = memchr(text.data, '\n', text.len);
    return end != NULL ? (size_t)(end - text.data) : text.len;
}

/* A string ends at the line's end at the latest, so that an open one is reported where it is. */
static size_t string_length(struct span text)
{
    size_t len = 1;

    while (len < text.len && text.data[len] != '"' && text.data[len] != '\n')
        len += text.data[len] == '\\' && len + 1 < text.len ? 2 : 1;
    return len < text.len ? len + 1 : len;
}

/* Cuts the next statement off, without its comments and its `;`. Returns the line it starts on. */
static size_t next_statement(struct reader *reader, struct buf *statement)
{
    size_t first_line = reader->line;
    long depth = 0;

    buf_truncate(statement, 0);
    while (reader->rest.len > 0) {
        char c = reader->rest.data[0];
        size_t comment = comment_length(reader->rest);
        struct span token = { reader->rest.data, c == '"' ? string_length(reader->rest) : 1 };
        /* The brackets that may stand around the whole file. */
        bool is_outer = (c == '[' && statement->len == 0) || (c == ']' && depth == 0);

        if (statement->len == 0)
            first_line = reader->line;
        if (comment > 0)
            token.len = comment;
        for (size_t at = 0; at < token.len; at++)
            reader->line += token.data[at] == '\n';
        reader->rest = span_after(reader->rest, token.len);
        if (c == ';' && depth == 0)
            break;
        if (comment > 0 || is_outer || ascii_space(c)) {
            buf_repeat(statement, ' ', statement->len > 0);
        } else {
            depth += (c == '[') - (c == ']');
            buf_add(statement, token.data, token.len);
        }
    }
    return first_line;
}

static void default_size(struct reader *reader, const char *command, int64_t mib_per_core,
                         const char *origin)
{
    struct settings *settings = &reader->description->settings;

    if (settings_find(settings, command) == NULL)
        buf_printf(&settings_put(settings, command, span_of(""), origin)->raw, "%lldMB",
                   (long long)reader->cores * mib_per_core);
}

int jdl_read(struct description *description, struct span text, const char *origin,
             struct allot_err *err)
{
    struct reader reader = { .description = description, .rest = text, .line = 1, .cores = 1 };
    struct buf statement = { 0 };
    int rc = 0;

    while (rc == 0 && reader.rest.len > 0) {
        char *place = xasprintf("%s:%zu", origin, next_statement(&reader, &statement));

        if (statement.len > 0)
            rc = read_tag(&reader, buf_text(&statement), place, err);
        if (rc == 0 && macro_charge(&description->scope, WORK_PER_EVALUATION, NULL) < 0)
            rc = err_set(err, "%s: there are more tags than the limit of %d", place,
                         MACRO_WORK_MAX / WORK_PER_EVALUATION);
        free(place);
    }
    buf_free(&statement);
    default_size(&reader, "request_memory", DEFAULT_MEMORY_MIB_PER_CORE, origin);
    default_size(&reader, "request_disk", DEFAULT_DISK_MIB_PER_CORE, origin);
    return rc;
}
