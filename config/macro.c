#include "config/macro.h"

#include <bsd/stdlib.h>
#include <ctype.h>

#include "base/clock.h"
#include "classad/eval.h"
#include "classad/print.h"
#include "config/macro_functions.h"

struct reference {
    struct span whole;
    struct span function; /* empty in $(NAME) */
    struct span body;
};

static bool is_word_char(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static bool is_name_char(char c)
{
    return is_word_char(c) || c == '.' || c == '/';
}

bool macro_name_is_valid(struct span name)
{
    for (size_t at = 0; at < name.len; at++) {
        if (!is_name_char(name.data[at]))
            return false;
    }
    return name.len > 0;
}

int macro_charge(struct macro_scope *scope, size_t work, struct allot_err *err)
{
    scope->work += work;
    if (scope->work <= MACRO_WORK_MAX)
        return 0;
    return err_set(err, "macros and includes expand past the limit of %d MiB of text in all",
                   MACRO_WORK_MAX >> 20);
}

size_t macro_closing_offset(struct span text, size_t open)
{
    size_t depth = 0;
    size_t at = open;

    for (; at < text.len; at++) {
        depth += text.data[at] == '(';
        if (text.data[at] == ')' && --depth == 0)
            break;
    }
    return at;
}

/* Finds the first reference in `text`. Adds the bytes that it looked at to `*work`. */
static bool find_reference(struct span text, struct reference *found, size_t *work)
{
    size_t at = 0;

    while (at < text.len && *work <= MACRO_WORK_MAX) {
        const char *dollar = memchr(text.data + at, '$', text.len - at);
        size_t start, close;
        bool doubled;

        if (dollar == NULL)
            break;
        start = (size_t)(dollar - text.data);
        doubled = start + 1 < text.len && dollar[1] == '$';
        at = start + 1 + doubled;
        while (at < text.len && is_word_char(text.data[at]))
            at++;
        found->function = (struct span){ dollar + 1, at - start - 1 };
        if (doubled || at == text.len || text.data[at] != '(' ||
            (found->function.len > 0 && macro_function_named(found->function) == NULL))
            continue;
        close = macro_closing_offset(text, at);
        *work += close - start;
        if (close < text.len) {
            found->whole = (struct span){ dollar, close + 1 - start };
            found->body = (struct span){ text.data + at + 1, close - at - 1 };
            return true;
        }
    }
    return false;
}

/* Where the name ends in the body of $(NAME:default). The name may itself hold references. */
static size_t name_length(struct span body)
{
    size_t at = 0;

    while (at < body.len && body.data[at] != ':')
        at = body.data[at] == '(' ? macro_closing_offset(body, at) + 1 : at + 1;
    return at < body.len ? at : body.len;
}

/* HTCondor allows few characters in a default, and leaves $(A:x-y) as it stands. */
static bool default_is_valid(struct span text)
{
    for (size_t at = 0; at < text.len; at++) {
        if (text.data[at] == '(')
            at = macro_closing_offset(text, at);
        else if (!is_name_char(text.data[at]) && strchr("$ ,\\:", text.data[at]) == NULL)
            return false;
    }
    return true;
}

static int add_text(struct macro_scope *scope, struct span text, struct buf *out,
                    struct allot_err *err)
{
    if (out->len + text.len > MACRO_BYTES_MAX)
        return err_set(err, "the value grows past the limit of %d MiB", MACRO_BYTES_MAX >> 20);
    buf_add(out, text.data, text.len);
    return macro_charge(scope, text.len, err);
}

static const char *look_up(struct macro_scope *scope, struct span name)
{
    char *key = span_dup(name);
    const char *raw = scope->lookup(scope->context, key);

    free(key);
    return raw;
}

static bool add_attribute(const struct macro_scope *scope, struct span name, struct buf *out)
{
    static const char prefix[] = "MY.";
    struct ad_attr attr;
    char *key;
    bool found;

    if (scope->ad == NULL)
        return false;
    key = span_dup(name);
    found =
        text_starts_folded(key, prefix) && ad_find(scope->ad, ad_key(key + strlen(prefix)), &attr);
    free(key);
    if (found && attr.is_constant && attr.constant.type == VALUE_STRING)
        buf_puts(out, attr.constant.string);
    else if (found)
        ad_attr_print(out, &attr, SYNTAX_OLD);
    return found;
}

int macro_value(struct macro_scope *scope, struct span name, struct buf *out, struct allot_err *err)
{
    const char *raw = look_up(scope, name);

    if (raw == NULL)
        return add_attribute(scope, name, out);
    return macro_expand(scope, span_of(raw), out, err) < 0 ? -1 : 1;
}

/* `fallback` is empty, or a colon and the default. */
static int expand_name(struct macro_scope *scope, struct span name, struct span fallback,
                       struct buf *out, struct allot_err *err)
{
    const char *raw;

    if (span_equals_folded(name, "DOLLAR"))
        return add_text(scope, span_of("$"), out, err);
    if ((name.len > 0 && !macro_name_is_valid(name)) || !default_is_valid(fallback)) {
        buf_printf(out, "$(%.*s", SPAN_ARGS(name));
        if (macro_expand(scope, fallback, out, err) < 0)
            return -1;
        return add_text(scope, span_of(")"), out, err);
    }
    raw = look_up(scope, name);
    if (raw != NULL && *raw != '\0')
        return macro_expand(scope, span_of(raw), out, err);
    if (add_attribute(scope, name, out) || fallback.len == 0)
        return 0;
    return macro_expand(scope, span_after(fallback, 1), out, err);
}

static int expand_reference(struct macro_scope *scope, const struct reference *reference,
                            struct buf *out, struct allot_err *err)
{
    struct span name = { reference->body.data, name_length(reference->body) };
    struct span fallback = span_after(reference->body, name.len);
    struct buf computed = { 0 };
    int rc;

    if (reference->function.len > 0) {
        struct macro_call call = { scope, reference->function, reference->body, out, err };

        return macro_function_named(reference->function)(&call);
    }
    if (memchr(name.data, '$', name.len) == NULL)
        return expand_name(scope, name, fallback, out, err);
    rc = macro_expand(scope, name, &computed, err);
    if (rc == 0)
        rc = expand_name(scope, span_of(buf_text(&computed)), fallback, out, err);
    buf_free(&computed);
    return rc;
}

/* Moves what comes before `end` from `text` to `out`. */
static int pass_through(struct macro_scope *scope, struct span *text, const char *end,
                        struct buf *out, struct allot_err *err)
{
    struct span passed = { text->data, (size_t)(end - text->data) };

    *text = span_after(*text, passed.len);
    return add_text(scope, passed, out, err);
}

int macro_expand(struct macro_scope *scope, struct span text, struct buf *out,
                 struct allot_err *err)
{
    struct reference reference;

    while (find_reference(text, &reference, &scope->work)) {
        int rc;

        if (scope->depth == MACRO_DEPTH_MAX)
            return err_set(err, "macros nest past the limit of %d; does this refer to itself? %.*s",
                           MACRO_DEPTH_MAX, SPAN_ARGS(reference.whole));
        scope->work += WORK_PER_REFERENCE;
        if (pass_through(scope, &text, reference.whole.data, out, err) < 0)
            return -1;
        scope->depth++;
        rc = expand_reference(scope, &reference, out, err);
        scope->depth--;
        if (rc < 0)
            return -1;
        text = span_after(text, reference.whole.len);
    }
    return add_text(scope, text, out, err);
}

/* The macro that a reference is about: its name, or a function's first argument. */
static struct span subject_of(const struct reference *reference)
{
    struct span subject = { reference->body.data, 0 };

    while (subject.len < reference->body.len && strchr(":,", subject.data[subject.len]) == NULL)
        subject.len++;
    return subject;
}

/* Puts in the earlier value as it was written, so that the macros in it still bind late. */
static int replace_self(struct macro_scope *scope, const struct reference *reference,
                        struct buf *out, struct allot_err *err)
{
    struct span name = subject_of(reference);
    struct span fallback = span_after(reference->body, name.len);
    const char *raw;

    if (reference->function.len > 0)
        return expand_reference(scope, reference, out, err);
    if (fallback.len > 0 && (fallback.data[0] != ':' || !default_is_valid(fallback)))
        return add_text(scope, reference->whole, out, err);
    raw = look_up(scope, name);
    if (raw != NULL && *raw != '\0')
        return add_text(scope, span_of(raw), out, err);
    return fallback.len > 0 ? add_text(scope, span_after(fallback, 1), out, err) : 0;
}

int macro_expand_self(struct macro_scope *scope, struct span text, const char *name,
                      const char *alias, struct buf *out, struct allot_err *err)
{
    struct reference reference;

    while (find_reference(text, &reference, &scope->work)) {
        struct span subject = subject_of(&reference);
        bool is_self = span_equals_folded(subject, name) ||
                       (alias != NULL && span_equals_folded(subject, alias));

        if (!is_self) {
            if (pass_through(scope, &text, reference.body.data, out, err) < 0)
                return -1;
            continue;
        }
        if (pass_through(scope, &text, reference.whole.data, out, err) < 0 ||
            replace_self(scope, &reference, out, err) < 0)
            return -1;
        text = span_after(text, reference.whole.len);
    }
    return add_text(scope, text, out, err);
}

void macro_escape(struct buf *out, const char *text)
{
    for (; *text != '\0'; text++) {
        if (*text == '$')
            buf_puts(out, "$(DOLLAR)");
        else
            buf_putc(out, *text);
    }
}

struct value macro_evaluate(const char *text, const struct ad *ad, struct buf *printed)
{
    struct ad_store *scratch = ad == NULL ? ad_store_create() : NULL;
    const struct expr *expr =
        expr_parse(ad == NULL ? scratch : ad_store_of(ad), span_of(text), SYNTAX_OLD, NULL);
    struct value value = value_error();

    if (expr != NULL) {
        struct evaluator *ev = evaluator_create();

        evaluator_set_time(ev, clock_epoch());
        evaluator_set_seed(ev, arc4random());
        value = eval_expr(ev, expr, ad, NULL);
        if (printed != NULL && value.type == VALUE_STRING)
            buf_puts(printed, value.string);
        else if (printed != NULL)
            value_print(printed, value, SYNTAX_NEW);
        evaluator_destroy(ev);
    }
    expr_release(expr);
    ad_store_destroy(scratch);
    return value;
}
