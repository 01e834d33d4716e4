#include "submit/transform.h"

#include "base/pattern.h"
#include "classad/builder.h"
#include "classad/print.h"
#include "config/source.h"
#include "pool/attr_names.h"

#define BLANKS " \t"

struct transform_pass {
    const struct transform *transform;
    struct settings macros;
    struct macro_scope scope; /* its ad is the job as changed so far */
    const struct ad *original;
    struct evaluator *ev;
    bool is_unwanted; /* its REQUIREMENTS are not met */
};

/* The statement's first word after the verb, if it takes one, and the rest. Both are expanded. */
struct operands {
    const char *name;
    const char *rest;
};

typedef int verb_function(struct transform_pass *run, struct operands operands,
                          struct allot_err *err);

static const char *look_up(void *context, const char *name)
{
    const struct transform_pass *run = context;
    const struct setting *setting = settings_find(&run->macros, name);

    if (setting == NULL)
        setting = settings_find(run->transform->site, name);
    return setting != NULL ? buf_text(&setting->raw) : NULL;
}

static void commit(struct transform_pass *run, struct ad_builder *builder)
{
    const struct ad *changed = ad_finish(builder);

    ad_release(run->scope.ad);
    run->scope.ad = changed;
}

static int check_name(const char *name, struct allot_err *err)
{
    return ad_name_is_plain(span_of(name)) ? 0
                                           : err_set(err, "\"%s\" is no attribute's name", name);
}

/* Hands `use` the expression's value while that is valid. */
static int evaluate(struct transform_pass *run, struct operands operands, const struct ad *ad,
                    void (*use)(struct transform_pass *run, const char *name, struct value value),
                    struct allot_err *err)
{
    const struct expr *expr = expr_parse(ad_store_of(ad), span_of(operands.rest), SYNTAX_OLD, err);

    if (expr == NULL)
        return -1;
    use(run, operands.name, eval_expr(run->ev, expr, ad, ad));
    expr_release(expr);
    return 0;
}

static void use_as_requirement(struct transform_pass *run, const char *name, struct value value)
{
    (void)name;
    run->is_unwanted = !value_is_true(value);
}

static void use_as_attribute(struct transform_pass *run, const char *name, struct value value)
{
    struct ad_builder *builder = ad_begin_copy(run->scope.ad);

    ad_set_value(builder, name, value);
    commit(run, builder);
}

static void use_as_macro(struct transform_pass *run, const char *name, struct value value)
{
    struct buf text = { 0 };

    if (value.type == VALUE_STRING)
        buf_puts(&text, value.string);
    else
        value_print(&text, value, SYNTAX_OLD);
    settings_put_text(&run->macros, name, buf_text(&text), run->transform->name);
    buf_free(&text);
}

/* Wherever it stands, it is about the job as it came. */
static int verb_requirements(struct transform_pass *run, struct operands operands,
                             struct allot_err *err)
{
    return evaluate(run, operands, run->original, use_as_requirement, err);
}

/* Every job here is vanilla. */
static int verb_universe(struct transform_pass *run, struct operands operands,
                         struct allot_err *err)
{
    (void)err;
    run->is_unwanted =
        !span_equals_folded(span_of(operands.rest), "vanilla") && strcmp(operands.rest, "5") != 0;
    return 0;
}

static int verb_set(struct transform_pass *run, struct operands operands, struct allot_err *err)
{
    struct ad_builder *builder = ad_begin_copy(run->scope.ad);
    int rc = check_name(operands.name, err);

    if (rc == 0)
        rc = ad_set_text(builder, operands.name, span_of(operands.rest), SYNTAX_OLD, err);
    commit(run, builder);
    return rc;
}

/* A job's own `undefined` is how it lacks what its cluster has. */
static bool find_defined(const struct ad *ad, const char *name, struct ad_attr *attr)
{
    return ad_find(ad, ad_key(name), attr) &&
           !(attr->is_constant && attr->constant.type == VALUE_UNDEFINED);
}

static int verb_default(struct transform_pass *run, struct operands operands, struct allot_err *err)
{
    struct ad_attr attr;

    return find_defined(run->scope.ad, operands.name, &attr) ? 0 : verb_set(run, operands, err);
}

static int verb_evalset(struct transform_pass *run, struct operands operands, struct allot_err *err)
{
    if (check_name(operands.name, err) < 0)
        return -1;
    return evaluate(run, operands, run->scope.ad, use_as_attribute, err);
}

static int verb_evalmacro(struct transform_pass *run, struct operands operands,
                          struct allot_err *err)
{
    return evaluate(run, operands, run->scope.ad, use_as_macro, err);
}

/* `target` is NULL to make no copy. */
static int move_one(struct ad_builder *builder, const struct ad *job, const struct ad_attr *attr,
                    const char *target, bool removes, struct allot_err *err)
{
    const char *name = attr->name->spelling;

    if (target != NULL && check_name(target, err) < 0)
        return -1;
    if (removes && ad_parent(job) != NULL && ad_has(ad_parent(job), name))
        ad_set_value(builder, name, value_undefined());
    else if (removes)
        ad_unset(builder, name);
    if (target != NULL)
        ad_set_attr(builder, target, attr);
    return 0;
}

/* The source is a name or a /pattern/. */
static int move(struct transform_pass *run, const char *source, const char *target, bool removes,
                struct allot_err *err)
{
    const struct ad *job = run->scope.ad;
    struct ad_builder *builder = ad_begin_copy(job);
    struct ad_cursor cursor = { .ad = job };
    struct pattern *pattern = NULL;
    struct buf renamed = { 0 };
    struct ad_attr attr;
    int rc = 0;

    if (source[0] == '/') {
        char *text = xstrndup(source + 1, strcspn(source + 1, "/"));

        pattern = pattern_create(text, true, err);
        rc = pattern != NULL ? 0 : -1;
        free(text);
    } else if (ad_find(job, ad_key(source), &attr)) {
        rc = move_one(builder, job, &attr, target, removes, err);
    }
    while (rc == 0 && pattern != NULL && ad_next(&cursor, &attr)) {
        buf_truncate(&renamed, 0);
        if (pattern_apply(pattern, attr.name->spelling, target != NULL ? target : "", &renamed))
            rc = move_one(builder, job, &attr, target != NULL ? buf_text(&renamed) : NULL, removes,
                          err);
    }
    pattern_destroy(pattern);
    buf_free(&renamed);
    commit(run, builder);
    return rc;
}

static int verb_copy(struct transform_pass *run, struct operands operands, struct allot_err *err)
{
    return move(run, operands.name, operands.rest, false, err);
}

static int verb_rename(struct transform_pass *run, struct operands operands, struct allot_err *err)
{
    return move(run, operands.name, operands.rest, true, err);
}

static int verb_delete(struct transform_pass *run, struct operands operands, struct allot_err *err)
{
    return move(run, operands.name, NULL, true, err);
}

static const struct transform_verb {
    const char *word;
    verb_function *function; /* NULL if it does nothing here */
    bool takes_name;
    bool takes_expression;
} verbs[] = {
    { "COPY", verb_copy, true, false },
    { "DEFAULT", verb_default, true, true },
    { "DELETE", verb_delete, true, false },
    { "EVALMACRO", verb_evalmacro, true, true },
    { "EVALSET", verb_evalset, true, true },
    { "NAME", NULL, false, false },
    { "RENAME", verb_rename, true, false },
    { "REQUIREMENTS", verb_requirements, false, true },
    { "SET", verb_set, true, true },
    { "TRANSFORM", NULL, false, false },
    { "UNIVERSE", verb_universe, false, false },
};

/* Sets `name` and `rest` to the parts of the line after the verb. An = between them is allowed. */
static const struct transform_verb *split_statement(const char *line, struct span *name,
                                                    struct span *rest)
{
    struct span word = { line, strcspn(line, BLANKS) };

    for (const struct transform_verb *verb = verbs; verb < verbs + ARRAY_SIZE(verbs); verb++) {
        if (!span_equals_folded(word, verb->word))
            continue;
        line += word.len + strspn(line + word.len, BLANKS);
        *name = (struct span){ line, 0 };
        if (verb->takes_name)
            name->len = strcspn(line, *line == '/' ? BLANKS : BLANKS "=");
        line += name->len + strspn(line + name->len, BLANKS);
        *rest = span_trim(span_of(line + (*line == '=')));
        return verb;
    }
    return NULL;
}

static int refuse_statement(const char *line, struct allot_err *err)
{
    return err_set(err,
                   "expected SET, DEFAULT, EVALSET, EVALMACRO, COPY, RENAME, DELETE or "
                   "REQUIREMENTS, not \"%.80s\"",
                   line);
}

/* A line that is only $(NAME) stands for the statements in that macro. */
static int insert_macro(struct transform_pass *run, struct script *script, const char *line,
                        struct allot_err *err)
{
    char *name;
    const char *text;

    if (!text_starts(line, "$(") || !text_ends(line, ")"))
        return refuse_statement(line, err);
    name = xstrndup(line + strlen("$("), strlen(line) - strlen("$()"));
    text = look_up(run, name);
    script_push_text(script, span_of(text != NULL ? text : ""), name);
    free(name);
    return 0;
}

static int run_statement(struct transform_pass *run, struct script *script, const char *line,
                         struct allot_err *err)
{
    struct buf name = { 0 }, rest = { 0 };
    struct span name_text, rest_text;
    const struct transform_verb *verb = split_statement(line, &name_text, &rest_text);
    int rc = 0;

    if (verb == NULL)
        return insert_macro(run, script, line, err);
    if (macro_expand(&run->scope, name_text, &name, err) < 0 ||
        macro_expand(&run->scope, rest_text, &rest, err) < 0)
        rc = -1;
    else if (verb->function != NULL)
        rc = verb->function(run, (struct operands){ buf_text(&name), buf_text(&rest) }, err);
    buf_free(&name);
    buf_free(&rest);
    return rc;
}

const struct ad *transform_apply(const struct transform *transform, const struct ad *job,
                                 struct evaluator *ev, struct allot_err *err)
{
    struct transform_pass run = { transform, SETTINGS_EMPTY, .original = job, .ev = ev };
    strvec warnings = { 0 };
    struct script *script = script_create(&(struct script_options){
        .scope = &run.scope, .has_commands = true, .is_sealed = true, .warnings = &warnings });
    struct statement statement;
    int rc = 0;

    run.scope = (struct macro_scope){ .lookup = look_up, .context = &run, .ad = ad_keep(job) };
    script_push_text(script, span_of(transform->text), transform->name);
    while (rc >= 0 && !run.is_unwanted && (rc = script_next(script, &statement, err)) > 0) {
        if (statement.name != NULL)
            rc = settings_assign(&run.macros, &run.scope, &statement, NULL, err);
        else if (run_statement(&run, script, statement.value, err) < 0)
            rc = err_prefix(err, "%s", statement.origin);
    }
    script_destroy(script);
    strvec_free(&warnings);
    settings_free(&run.macros);
    if (rc >= 0 && !run.is_unwanted)
        return run.scope.ad;
    ad_release(run.scope.ad);
    return rc < 0 ? NULL : ad_keep(job);
}

static int check_line(const char *line, struct allot_err *err)
{
    static const char *const keywords[] = {
        "if", "elif", "else", "endif", "error", "warning", "use"
    };
    struct span word = { line, strcspn(line, BLANKS "=:") }, name, rest;
    const char *after = line + word.len + strspn(line + word.len, BLANKS);
    const struct transform_verb *verb = split_statement(line, &name, &rest);

    if (*after == '=' || strchr(line, '$') != NULL)
        return 0;
    if (verb != NULL)
        return verb->takes_expression ? expr_check(rest, SYNTAX_OLD, err) : 0;
    for (size_t i = 0; i < ARRAY_SIZE(keywords); i++) {
        if (span_equals_folded(word, keywords[i]))
            return 0;
    }
    return refuse_statement(line, err);
}

int transform_check(const struct transform *transform, struct allot_err *err)
{
    struct line_reader lines = { .rest = span_of(transform->text) };
    struct buf line = { 0 };
    int rc = 0;

    /* What is inside a block of its own is not statements. */
    while (rc == 0 && line_reader_next(&lines, &line) && strstr(buf_text(&line), "@=") == NULL) {
        if (check_line(buf_text(&line), err) < 0)
            rc = err_prefix(err, "in `%.80s`", buf_text(&line));
    }
    buf_free(&line);
    return rc;
}

static void add_field(const struct term *field, const char *prefix, const char *verb,
                      struct buf *text)
{
    const struct term *value = field->operands;
    struct buf operand = { 0 };

    if (strcmp(verb, "COPY") == 0 && value->kind == TERM_LITERAL &&
        value->literal.type == VALUE_STRING)
        buf_puts(&operand, value->literal.string);
    else
        term_print(&operand, value, SYNTAX_OLD);
    buf_printf(text, "%s %s ", verb, field->name->spelling + strlen(prefix));
    macro_escape(text, buf_text(&operand));
    buf_putc(text, '\n');
    buf_free(&operand);
}

int transform_from_record(struct ad_store *store, const char *record, struct buf *text,
                          struct allot_err *err)
{
    /* In the order in which HTCondor carries them out, wherever they stand. */
    static const char *const kinds[][2] = {
        { ATTR_REQUIREMENTS, "REQUIREMENTS" },
        { "copy_", "COPY" },
        { "delete_", "DELETE" },
        { "set_", "SET" },
        { "eval_set_", "EVALSET" },
    };
    const struct expr *expr = expr_parse(store, span_of(record), SYNTAX_NEW, err);
    const struct term *term = expr != NULL ? expr_term(expr) : NULL;
    int rc = expr != NULL ? 0 : -1;

    if (rc == 0 && term->kind != TERM_RECORD)
        rc = err_set(err, "expected [ set_Name = value; ... ]");
    for (size_t kind = 0; rc == 0 && kind < ARRAY_SIZE(kinds); kind++) {
        for (size_t i = 0; i < term->count; i++) {
            if (text_starts_folded(term->operands[i].name->spelling, kinds[kind][0]))
                add_field(&term->operands[i], kinds[kind][0], kinds[kind][1], text);
        }
    }
    expr_release(expr);
    return rc;
}
