#include "node/match_macros.h"

#include "classad/print.h"
#include "pool/attr_names.h"

#define OPENER "$$("
#define COMMAND_ATTRIBUTES                                                                         \
    ATTR_CMD " " ATTR_ARGS " " ATTR_ARGUMENTS " " ATTR_ENV " " ATTR_ENVIRONMENT

enum {
    RECORDED_BYTES_MAX = 4096 /* of a value; a longer one is used, and not kept */
};

struct expansion {
    struct evaluator *ev;
    const struct ad *job;
    const struct ad *slot;
    struct ad_builder *record;
    size_t bytes;
    size_t steps;
};

static void record_value(const struct expansion *expansion, const char *prefix, const char *name,
                         struct value value)
{
    char *attribute = xasprintf("%s%s", prefix, name);

    if (strlen(attribute) <= AD_NAME_BYTES_MAX &&
        (value.type != VALUE_STRING || value.len <= RECORDED_BYTES_MAX))
        ad_set_value(expansion->record, attribute, value);
    free(attribute);
}

static int add_attribute(const struct expansion *expansion, struct span reference, struct buf *out,
                         struct allot_err *err)
{
    char *name = span_dup(reference);
    char *otherwise = strchr(name, ':');
    struct ad_attr attr = { 0 };
    int rc = 0;

    if (otherwise != NULL)
        *otherwise++ = '\0';
    if (span_equals_folded(reference, "DOLLARDOLLAR"))
        buf_puts(out, "$$");
    else if (!ad_find(expansion->slot, ad_key(name), &attr) && otherwise != NULL)
        buf_puts(out, otherwise);
    else if (attr.name == NULL)
        rc = err_set(err, "the slot has no such attribute");
    else if (attr.is_constant && attr.constant.type == VALUE_STRING)
        buf_puts(out, attr.constant.string);
    else
        ad_attr_print(out, &attr, SYNTAX_OLD);
    if (attr.is_constant)
        record_value(expansion, "MATCH_", name, attr.constant);
    free(name);
    return rc;
}

/* MY is the job, and TARGET the slot. */
static int add_result(struct expansion *expansion, struct span text, struct buf *out,
                      struct allot_err *err)
{
    char *source = xasprintf("string(%.*s)", SPAN_ARGS(text));
    const struct expr *expr =
        expr_parse(ad_store_of(expansion->job), span_of(source), SYNTAX_OLD, err);
    struct value value;

    free(source);
    if (expr == NULL)
        return -1;
    value = eval_expr(expansion->ev, expr, expansion->job, expansion->slot);
    expansion->steps += evaluator_steps(expansion->ev);
    if (value.type == VALUE_STRING)
        buf_puts(out, value.string);
    expr_release(expr);
    if (value.type != VALUE_STRING)
        return err_set(err, "it is %s", value.type == VALUE_UNDEFINED ? "undefined" : "an error");
    return 0;
}

/* `inside` is what stands between the parentheses. */
static int add_macro(struct expansion *expansion, struct span inside, struct buf *out,
                     struct allot_err *err)
{
    size_t before = out->len;
    int rc;

    if (expansion->bytes > MATCH_MACROS_BYTES_MAX || expansion->steps > EVAL_STEPS_MAX)
        return err_set(err, "the job's macros give over %d bytes, or take too long",
                       MATCH_MACROS_BYTES_MAX);
    if (inside.data[0] == '[')
        rc = add_result(expansion, (struct span){ inside.data + 1, inside.len - 2 }, out, err);
    else
        rc = add_attribute(expansion, inside, out, err);
    expansion->bytes += out->len - before;
    if (rc == 0 && expansion->bytes > MATCH_MACROS_BYTES_MAX)
        rc = err_set(err, "the job's macros give over %d bytes", MATCH_MACROS_BYTES_MAX);
    return rc < 0 ? err_prefix(err, "cannot expand " OPENER "%.*s)", SPAN_ARGS(inside)) : 0;
}

static int expand(struct expansion *expansion, const char *text, struct buf *out,
                  struct allot_err *err)
{
    for (const char *open; (open = strstr(text, OPENER)) != NULL;) {
        const char *inside = open + strlen(OPENER);
        const char *close = strstr(inside, *inside == '[' ? "])" : ")");

        if (close == NULL)
            break;
        close += *inside == '[';
        buf_add(out, text, (size_t)(open - text));
        if (add_macro(expansion, (struct span){ inside, (size_t)(close - inside) }, out, err) < 0)
            return -1;
        text = close + 1;
    }
    buf_puts(out, text);
    return 0;
}

/* The command goes first, so that nothing else uses up its limits. It is secret, so not recorded.
 */
static int expand_all(struct expansion *expansion, bool of_command, struct ad_builder *expanded,
                      struct allot_err *err)
{
    struct buf text = { 0 };
    struct ad_attr attr;
    int rc = 0;

    for (struct ad_cursor cursor = { .ad = expansion->job }; rc == 0 && ad_next(&cursor, &attr);) {
        const char *name = attr.name->spelling;

        if (!attr.is_constant || attr.constant.type != VALUE_STRING ||
            strstr(attr.constant.string, OPENER) == NULL || text_starts_folded(name, "MATCH_") ||
            list_has_word(COMMAND_ATTRIBUTES, name) != of_command)
            continue;
        buf_truncate(&text, 0);
        if (expand(expansion, attr.constant.string, &text, err) < 0) {
            rc = of_command ? -1 : 0;
            continue;
        }
        ad_set_string(expanded, name, buf_text(&text));
        if (!of_command)
            record_value(expansion, "MATCH_EXP_", name, value_string(buf_text(&text)));
    }
    buf_free(&text);
    return rc;
}

const struct ad *match_macros_expand(struct evaluator *ev, const struct ad *job,
                                     const struct ad *slot, struct ad_builder *record,
                                     struct allot_err *err)
{
    struct expansion expansion = { ev, job, slot, .record = record };
    struct ad_builder *expanded = ad_begin_copy(job);

    if (expand_all(&expansion, true, expanded, err) < 0) {
        ad_abandon(expanded);
        return NULL;
    }
    expand_all(&expansion, false, expanded, NULL);
    return ad_finish(expanded);
}
