#include "config/script.h"

#include <unistd.h>

#include "base/file.h"
#include "config/condition.h"
#include "config/source.h"
#include "config/template.h"

struct script_source {
    char *text;
    char *name; /* of a template, the whole origin of its statements */
    struct line_reader lines;
    unsigned depth;
    bool is_template;
    size_t open_branches; /* those of script->branches that began here */
};

struct branch {
    size_t line;
    bool is_active;
    bool is_decided; /* no later elif or else can be active */
    bool is_else;
    bool asks_which_daemon; /* in its own condition, an earlier one, or one around it */
};

struct script {
    struct script_options options;
    VEC(struct script_source) sources;
    VEC(struct branch) branches;
    struct buf line, name, block, origin;
};

/* `head middle sign tail`, as in `include ifexist : file` and `A = 1`. */
struct line_parts {
    struct span head;
    struct span middle;
    char sign; /* '=', ':', '@' for @=, or 0 */
    const char *tail;
};

struct script *script_create(const struct script_options *options)
{
    struct script *script = xcalloc(1, sizeof(*script));

    script->options = *options;
    return script;
}

static void pop_source(struct script *script)
{
    struct script_source source = vec_pop(&script->sources);

    free(source.text);
    free(source.name);
}

void script_destroy(struct script *script)
{
    if (script == NULL)
        return;
    while (script->sources.count > 0)
        pop_source(script);
    vec_free(&script->sources);
    vec_free(&script->branches);
    buf_free(&script->line);
    buf_free(&script->name);
    buf_free(&script->block);
    buf_free(&script->origin);
    free(script);
}

/* Takes over both strings. */
static void push_source(struct script *script, char *text, char *name, unsigned depth)
{
    struct span whole = span_of(text);

    script->options.scope->work += WORK_PER_SOURCE + whole.len;
    vec_push(
        &script->sources,
        (struct script_source){ .text = text, .name = name, .lines.rest = whole, .depth = depth });
}

void script_push_text(struct script *script, struct span text, const char *name)
{
    push_source(script, span_dup(text), xstrdup(name), 0);
}

static int push_file(struct script *script, const char *path, unsigned depth, struct allot_err *err)
{
    struct buf text = { 0 };

    if (source_read(path, SCRIPT_FILE_BYTES_MAX, &text, err) < 0) {
        buf_free(&text);
        return -1;
    }
    push_source(script, buf_take(&text), xstrdup(path), depth);
    if (script->options.sources != NULL)
        vec_push(script->options.sources, xstrdup(path));
    return 0;
}

int script_push_file(struct script *script, const char *path, struct allot_err *err)
{
    return push_file(script, path, 0, err);
}

const char *script_next_line(struct script *script)
{
    if (script->sources.count == 0 ||
        !line_reader_next(&vec_last(&script->sources).lines, &script->line))
        return NULL;
    return buf_text(&script->line);
}

static void warn(struct script *script, const char *text)
{
    script->options.scope->work += WORK_PER_EVALUATION;
    vec_push(script->options.warnings, xasprintf("%s: %s", buf_text(&script->origin), text));
}

static struct line_parts split_line(const char *line)
{
    const char *sign = line + strcspn(line, "=:");
    bool opens_block = *sign == '=' && sign > line && sign[-1] == '@';
    struct span left = { line, (size_t)(sign - line) - opens_block };
    struct line_parts parts = { .head = { line, 0 }, .sign = (char)(opens_block ? '@' : *sign) };

    while (parts.head.len < left.len && !ascii_space(line[parts.head.len]))
        parts.head.len++;
    parts.middle = span_trim(span_after(left, parts.head.len));
    parts.tail = sign + (*sign != '\0');
    parts.tail += strspn(parts.tail, " \t");
    return parts;
}

static bool is_active(const struct script *script)
{
    return script->branches.count == 0 || vec_last(&script->branches).is_active;
}

static bool asks_which_daemon(const struct script *script)
{
    return script->branches.count > 0 && vec_last(&script->branches).asks_which_daemon;
}

/* The condition ends its line. */
static bool names_a_daemon(struct span condition)
{
    static const char *const facts[] = { "IsCollector", "IsNegotiator", "IsSchedd", "SUBSYSTEM" };

    for (size_t i = 0; i < ARRAY_SIZE(facts); i++) {
        if (strcasestr(condition.data, facts[i]) != NULL)
            return true;
    }
    return false;
}

static int enter_branch(struct script *script, struct span condition, struct allot_err *err)
{
    struct branch *branch = &vec_last(&script->branches);

    branch->asks_which_daemon |= names_a_daemon(condition);
    branch->is_active = !branch->is_decided;
    if (branch->is_active && !branch->is_else &&
        condition_test(script->options.scope, condition, &branch->is_active, err) < 0)
        return -1;
    branch->is_decided |= branch->is_active;
    return 0;
}

/* Returns 1 if the line was an if, elif, else or endif, 0 if it is something else, or -1. */
static int follow_branch(struct script *script, const char *line, struct allot_err *err)
{
    struct script_source *source = &vec_last(&script->sources);
    struct span word = { line, strcspn(line, " \t") };
    struct span condition = span_trim(span_of(line + word.len));
    bool is_else = span_equals_folded(word, "else"), is_end = span_equals_folded(word, "endif");

    if (span_equals_folded(word, "if")) {
        struct branch branch = { source->lines.first_line, .is_decided = !is_active(script),
                                 .asks_which_daemon = asks_which_daemon(script) };

        if (script->branches.count == SCRIPT_IF_DEPTH_MAX)
            return err_set(err, "`if` nests past the limit of %d", SCRIPT_IF_DEPTH_MAX);
        vec_push(&script->branches, branch);
        source->open_branches++;
    } else if (!is_else && !is_end && !span_equals_folded(word, "elif")) {
        return 0;
    } else if (source->open_branches == 0) {
        return err_set(err, "`%.*s` has no `if`", SPAN_ARGS(word));
    } else if (is_end) {
        script->branches.count--;
        source->open_branches--;
        return 1;
    } else if (vec_last(&script->branches).is_else) {
        return err_set(err, "`%.*s` comes after `else`", SPAN_ARGS(word));
    }
    vec_last(&script->branches).is_else = is_else;
    return enter_branch(script, condition, err) < 0 ? -1 : 1;
}

static int read_block(struct script *script, const char *tag, struct allot_err *err)
{
    char *end = xasprintf("@%s", tag);
    const char *line;
    int rc = 0;

    buf_truncate(&script->block, 0);
    while ((line = script_next_line(script)) != NULL && strcmp(line, end) != 0) {
        buf_repeat(&script->block, '\n', script->block.len > 0);
        buf_puts(&script->block, line);
    }
    if (line == NULL)
        rc = err_set(err, "the block has no closing %s", end);
    free(end);
    return rc;
}

/* HTCondor looks in the working directory. Where it would fail, look beside the including file. */
static char *locate_include(const struct script_source *including, const char *path)
{
    char *dir, *beside;

    if (source_is_program(path) || access(path, F_OK) == 0)
        return xstrdup(path);
    dir = path_dir(including->name);
    beside = path_join(dir, path);
    free(dir);
    if (access(beside, F_OK) == 0)
        return beside;
    free(beside);
    return xstrdup(path);
}

/* `include command into FILE` runs the program only while FILE does not exist. */
static int fill_cache(const char *cache, const char *program, struct allot_err *err)
{
    struct buf text = { 0 };
    int rc = 0;

    if (access(cache, F_OK) < 0 && (source_read(program, SCRIPT_FILE_BYTES_MAX, &text, err) < 0 ||
                                    file_replace(cache, span_of(buf_text(&text)), 0644, err) < 0))
        rc = -1;
    buf_free(&text);
    return rc;
}

static bool take_word(struct span *words, const char *spelling, const char *other_spelling)
{
    struct span rest = *words, word;

    if (!span_next_word(&rest, " \t", &word) ||
        !(span_equals_folded(word, spelling) || span_equals_folded(word, other_spelling)))
        return false;
    *words = span_trim(rest);
    return true;
}

static int include(struct script *script, struct span words, struct buf *target,
                   struct allot_err *err)
{
    const struct script_source *including = &vec_last(&script->sources);
    bool is_optional = take_word(&words, "ifexist", "ifexists");
    bool is_program = take_word(&words, "command", "output");
    bool is_cached = is_program && take_word(&words, "into", "into");
    char *path;
    int rc;

    if (is_cached != (words.len > 0))
        return err_set(err, "expected `include [ifexist] [command [into FILE]] :`");
    if (script->options.is_sealed)
        return err_set(err, "`include` is not allowed here");
    if (is_program && !source_is_program(buf_text(target)))
        buf_puts(target, " |");
    if (is_optional && !source_is_program(buf_text(target)) && access(buf_text(target), F_OK) < 0)
        return 0;
    path = is_cached ? span_dup(words) : locate_include(including, buf_text(target));
    rc = is_cached ? fill_cache(path, buf_text(target), err) : 0;
    if (rc == 0)
        rc = push_file(script, path, including->depth + 1, err);
    if (rc < 0 && is_optional && source_is_program(buf_text(target)))
        rc = 0;
    free(path);
    return rc;
}

static int use(struct script *script, const char *category, const char *list, struct allot_err *err)
{
    struct script_source user = vec_last(&script->sources);
    template_uses uses = { 0 };
    int rc = template_instantiate(script->options.scope, category, list, &uses, err);

    while (uses.count > 0) {
        struct template_use used = vec_pop(&uses);
        const char *origin = buf_text(&script->origin);

        if (*used.text == '\0') {
            char *text = xasprintf("%s is for HTCondor alone and sets nothing here", used.title);

            warn(script, text);
            free(text);
        }
        push_source(script, used.text,
                    user.is_template ? xstrdup(origin)
                                     : xasprintf("%s (use %s)", origin, used.title),
                    user.depth + 1);
        vec_last(&script->sources).is_template = true;
        free(used.title);
    }
    vec_free(&uses);
    return rc;
}

static bool is_keyword(const struct line_parts *parts, const char *keyword)
{
    bool has_at = parts->head.len > 0 && parts->head.data[0] == '@';

    return parts->sign == ':' && span_equals_folded(span_after(parts->head, has_at), keyword);
}

/* Returns 1 if the line was an include, use, error or warning, 0 if not, or -1. */
static int follow_directive(struct script *script, const struct line_parts *parts,
                            struct allot_err *err)
{
    struct macro_scope *scope = script->options.scope;
    bool is_use = is_keyword(parts, "use"), is_include = is_keyword(parts, "include");
    struct buf middle = { 0 }, tail = { 0 };
    int rc = 0;

    if (!is_use && !is_include && !is_keyword(parts, "error") && !is_keyword(parts, "warning"))
        return 0;
    if (macro_expand(scope, parts->middle, &middle, err) < 0 ||
        (!is_use && macro_expand(scope, span_of(parts->tail), &tail, err) < 0))
        rc = -1;
    else if (is_keyword(parts, "error"))
        rc = err_set(err, "%s", buf_text(&tail));
    else if (is_keyword(parts, "warning"))
        warn(script, buf_text(&tail));
    else if (vec_last(&script->sources).depth == SCRIPT_INCLUDE_DEPTH_MAX)
        rc =
            err_set(err, "`include` and `use` nest past the limit of %d", SCRIPT_INCLUDE_DEPTH_MAX);
    else if (is_use)
        rc = use(script, buf_text(&middle), parts->tail, err);
    else
        rc = include(script, span_of(buf_text(&middle)), &tail, err);
    buf_free(&middle);
    buf_free(&tail);
    return rc < 0 ? -1 : 1;
}

static int read_assignment(struct script *script, struct line_parts parts,
                           struct statement *statement, struct allot_err *err)
{
    char mark = parts.head.data[0];

    buf_truncate(&script->name, 0);
    if (script->options.has_commands && (mark == '+' || mark == '-') && parts.head.len > 1) {
        buf_puts(&script->name, "MY.");
        parts.head = span_after(parts.head, 1);
    }
    if (macro_expand(script->options.scope, parts.head, &script->name, err) < 0)
        return -1;
    statement->name = buf_text(&script->name);
    statement->value = mark == '-' ? "" : parts.tail;
    if (!macro_name_is_valid(span_of(statement->name)))
        return err_set(err, "a name has only letters, digits, _ and dots, unlike \"%s\"",
                       statement->name);
    if (parts.middle.len > 0)
        warn(script, "what stands between the name and the = is ignored");
    if (parts.sign == ':')
        warn(script, "a colon in an assignment is obsolete; write =");
    if (parts.sign != '@')
        return 1;
    if (read_block(script, parts.tail, err) < 0)
        return -1;
    statement->value = buf_text(&script->block);
    return 1;
}

/* Returns 1 if the line makes a statement, 0 if it does not, or -1. */
static int read_line(struct script *script, const char *line, struct statement *statement,
                     struct allot_err *err)
{
    struct line_parts parts;
    int handled;

    if (script->line.len > MACRO_BYTES_MAX)
        return err_set(err, "the line is longer than the limit of %d MiB", MACRO_BYTES_MAX >> 20);
    if (macro_charge(script->options.scope, WORK_PER_LINE, err) < 0)
        return -1;
    /* A leading colon once hid new statements from old releases. */
    line += line[0] == ':' && (script->branches.count > 0 || text_starts(line, ":if"));
    handled = follow_branch(script, line, err);
    if (handled != 0)
        return handled < 0 ? -1 : 0;
    parts = split_line(line);
    if (!is_active(script))
        return parts.sign == '@' ? read_block(script, parts.tail, err) : 0;
    handled = follow_directive(script, &parts, err);
    if (handled != 0)
        return handled < 0 ? -1 : 0;
    if (script->options.has_commands &&
        (parts.middle.len > 0 || parts.sign == '\0' || parts.sign == ':')) {
        statement->value = line;
        return 1;
    }
    if (parts.sign != '\0')
        return read_assignment(script, parts, statement, err);
    if (line[0] == '[')
        return 0;
    return err_set(err, "expected NAME = VALUE, not \"%.80s\"", line);
}

static void set_origin(struct script *script, const struct script_source *source, size_t line)
{
    buf_truncate(&script->origin, 0);
    buf_puts(&script->origin, source->name);
    if (!source->is_template)
        buf_printf(&script->origin, ":%zu", line);
}

int script_next(struct script *script, struct statement *statement, struct allot_err *err)
{
    int rc = 0;

    while (rc == 0 && script->sources.count > 0) {
        const struct script_source *source = &vec_last(&script->sources);
        const char *line = script_next_line(script);

        if (line != NULL) {
            set_origin(script, source, source->lines.first_line);
            *statement = (struct statement){ .origin = buf_text(&script->origin),
                                             .is_for_one_daemon = asks_which_daemon(script),
                                             .from_template = source->is_template };
            rc = read_line(script, line, statement, err);
        } else if (source->open_branches > 0) {
            set_origin(script, source, vec_last(&script->branches).line);
            rc = err_set(err, "this `if` has no `endif`");
        } else {
            pop_source(script);
        }
    }
    return rc < 0 ? err_prefix(err, "%s", buf_text(&script->origin)) : rc;
}
