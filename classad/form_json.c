/*
 * form_json.c - ads as JSON objects. What JSON has no type for is the string "\/Expr(text)\/".
 * The layout is that of HTCondor's tools, so that scripts which grep it keep working.
 */
#include <jansson.h>
#include <math.h>

#include "classad/forms.h"

#define EXPR_OPENS "/Expr("
#define EXPR_CLOSES ")/"

enum {
    INDENT = 2,
    /* The library takes up to a hundred times as much memory for it. */
    AD_BYTES_MAX = 4 << 20,
};

static int add_expression(struct buf *out, json_t *json, struct allot_err *err);

static int add_string(struct buf *out, const char *text, bool nested, struct allot_err *err)
{
    struct span inner = span_of(text);

    if (!text_starts(text, EXPR_OPENS) || !text_ends(text, EXPR_CLOSES)) {
        value_print_exact(out, value_string(text));
        return 0;
    }
    inner = span_after(inner, strlen(EXPR_OPENS));
    inner.len -= strlen(EXPR_CLOSES);
    buf_add(out, inner.data, inner.len);
    return nested ? expr_check(inner, SYNTAX_NEW, err) : 0; /* or it could end its list */
}

static int add_item(struct buf *out, json_t *json, struct allot_err *err)
{
    return json_is_string(json) ? add_string(out, json_string_value(json), true, err)
                                : add_expression(out, json, err);
}

/* Appends the value in new syntax. */
static int add_expression(struct buf *out, json_t *json, struct allot_err *err)
{
    const char *name;
    json_t *item;
    size_t index;

    switch (json_typeof(json)) {
    case JSON_OBJECT:
        buf_putc(out, '[');
        json_object_foreach (json, name, item) {
            ad_name_print(out, name);
            buf_putc(out, '=');
            if (add_item(out, item, err) < 0)
                return -1;
            buf_putc(out, ';');
        }
        buf_putc(out, ']');
        return 0;
    case JSON_ARRAY:
        buf_putc(out, '{');
        json_array_foreach (json, index, item) {
            buf_puts(out, index > 0 ? "," : "");
            if (add_item(out, item, err) < 0)
                return -1;
        }
        buf_putc(out, '}');
        return 0;
    case JSON_STRING:
        return add_string(out, json_string_value(json), false, err);
    case JSON_INTEGER:
        value_print_exact(out, value_int(json_integer_value(json)));
        return 0;
    case JSON_REAL:
        value_print_exact(out, value_real(json_real_value(json)));
        return 0;
    default:
        value_print_exact(out,
                          json_is_null(json) ? value_undefined() : value_bool(json_is_true(json)));
        return 0;
    }
}

static int set_attributes(struct ad_builder *builder, json_t *object, struct allot_err *err)
{
    struct buf text = { 0 };
    const char *name;
    json_t *value;
    int rc = json_is_object(object) ? 0 : err_set(err, "expected an ad, as a JSON object");

    json_object_foreach (object, name, value) {
        buf_truncate(&text, 0);
        rc = add_expression(&text, value, err) < 0
                 ? err_prefix(err, "%s", name)
                 : ad_set_text(builder, name, span_of(buf_text(&text)), SYNTAX_NEW, err);
        if (rc < 0)
            break;
    }
    buf_free(&text);
    return rc;
}

/* Cuts one object off `text`. Taking them singly keeps a large dump from filling memory twice. */
static int read_ad(const struct ad_reading *reading, struct span *text, size_t line)
{
    size_t len = text->len < AD_BYTES_MAX ? text->len : AD_BYTES_MAX;
    json_error_t error;
    json_t *object = json_loadb(text->data, len, JSON_DISABLE_EOF_CHECK, &error);
    struct ad_builder *builder;
    int rc;

    if (object == NULL) {
        if (len < text->len && (size_t)error.position >= len)
            err_set(reading->err, "an ad in JSON is longer than the limit of %d bytes",
                    AD_BYTES_MAX);
        else if (json_error_code(&error) == json_error_stack_overflow)
            err_set(reading->err, "it nests deeper than the limit of %d", JSON_PARSER_MAX_DEPTH);
        else
            err_set(reading->err, "bad JSON: %s", error.text);
        return reading_fail(reading, line + (size_t)(error.line > 0 ? error.line - 1 : 0));
    }
    *text = span_after(*text, (size_t)error.position);
    builder = ad_begin(reading->store);
    rc = set_attributes(builder, object, reading->err);
    json_decref(object);
    if (rc == 0)
        return reading_deliver(reading, builder, line);
    ad_abandon(builder);
    return reading_fail(reading, line);
}

int json_form_read(const struct ad_reading *reading, struct span text)
{
    struct line_counter lines = { text.data, 1 };
    bool in_list = false;

    while ((text = span_trim(text)).len > 0) {
        bool bracket = text.data[0] == (in_list ? ']' : '[');

        in_list ^= bracket;
        if (bracket || text.data[0] == ',')
            text = span_after(text, 1);
        else if (read_ad(reading, &text, line_of(&lines, text.data)) < 0)
            return -1;
    }
    if (!in_list)
        return 0;
    err_set(reading->err, "bad JSON: the list of ads never closes");
    return reading_fail(reading, line_of(&lines, text.data));
}

/* Writes the text without its quotes. False if it is not UTF-8, which JSON cannot hold. */
static bool write_escaped(struct buf *out, const char *text)
{
    json_t *string = json_string(text);
    char *quoted = string != NULL ? json_dumps(string, JSON_ENCODE_ANY) : NULL;
    bool valid = quoted != NULL;

    if (valid)
        buf_add(out, quoted + 1, strlen(quoted) - 2);
    free(quoted);
    json_decref(string);
    return valid;
}

static bool write_string(struct buf *out, const char *text)
{
    size_t start = out->len;

    buf_putc(out, '"');
    if (!write_escaped(out, text)) {
        buf_truncate(out, start);
        return false;
    }
    buf_putc(out, '"');
    return true;
}

static bool write_literal(struct buf *out, struct value value)
{
    if (value.type == VALUE_STRING)
        return !text_starts(value.string, EXPR_OPENS) && write_string(out, value.string);
    if (value.type == VALUE_UNDEFINED)
        buf_puts(out, "null");
    else if (value_is_number(value) && (value.type != VALUE_REAL || isfinite(value.real)))
        value_print(out, value, SYNTAX_OLD);
    else
        return false;
    return true;
}

static void write_term(struct buf *out, const struct term *term, size_t indent);

static void start_line(struct buf *out, const char *after, size_t indent)
{
    buf_puts(out, after);
    buf_putc(out, '\n');
    buf_repeat(out, ' ', indent);
}

static void write_member(struct buf *out, const struct ad_name *name, const struct term *term,
                         size_t indent)
{
    if (name->is_plain)
        buf_printf(out, "\"%s\"", name->spelling);
    else if (!write_string(out, name->spelling))
        buf_puts(out, "\"?\"");
    buf_puts(out, ": ");
    write_term(out, term, indent);
}

static void write_term(struct buf *out, const struct term *term, size_t indent)
{
    struct buf text = { 0 };

    if (term->kind == TERM_LIST || term->kind == TERM_RECORD) {
        buf_putc(out, term->kind == TERM_LIST ? '[' : '{');
        for (size_t i = 0; i < term->count; i++) {
            start_line(out, i > 0 ? "," : "", indent + INDENT);
            write_term(out, &term->operands[i], indent + INDENT);
        }
        start_line(out, "", indent);
        buf_putc(out, term->kind == TERM_LIST ? ']' : '}');
    } else if (term->kind == TERM_FIELD) {
        write_member(out, term->name, term->operands, indent);
    } else if (term->kind != TERM_LITERAL || !write_literal(out, term->literal)) {
        term_print(&text, term, SYNTAX_NEW); /* which is always ASCII */
        buf_puts(out, "\"\\/Expr(");
        write_escaped(out, buf_text(&text));
        buf_puts(out, ")\\/\"");
        buf_free(&text);
    }
}

void json_form_write(struct buf *out, const struct named_term *attrs, size_t count)
{
    buf_putc(out, '{');
    for (size_t i = 0; i < count; i++) {
        start_line(out, i > 0 ? "," : "", INDENT);
        write_member(out, attrs[i].name, &attrs[i].term, INDENT);
    }
    buf_puts(out, "\n}\n");
}
