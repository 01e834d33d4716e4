#include "classad/print.h"

#include <math.h>
#include <stdio.h>

#include "base/decimal.h"
#include "classad/evaluator.h"
#include "classad/parser.h"
#include "classad/representation.h"
#include "classad/times.h"

/* The two syntaxes as HTCondor prints them, and a new syntax that rounds and bloats nothing. */
enum style {
    STYLE_NEW = SYNTAX_NEW,
    STYLE_OLD = SYNTAX_OLD,
    STYLE_EXACT,
};

static const char *const operator_texts[] = {
    [OP_LESS] = " < ",
    [OP_LESS_EQUAL] = " <= ",
    [OP_GREATER] = " > ",
    [OP_GREATER_EQUAL] = " >= ",
    [OP_EQUAL] = " == ",
    [OP_NOT_EQUAL] = " != ",
    [OP_IS] = " =?= ",
    [OP_ISNT] = " =!= ",
    [OP_ADD] = " + ",
    [OP_SUBTRACT] = " - ",
    [OP_MULTIPLY] = " * ",
    [OP_DIVIDE] = " / ",
    [OP_MODULO] = " % ",
    [OP_BIT_AND] = " & ",
    [OP_BIT_OR] = " | ",
    [OP_BIT_XOR] = " ^ ",
    [OP_SHIFT_LEFT] = " << ",
    [OP_SHIFT_RIGHT] = " >> ",
    [OP_SHIFT_RIGHT_UNSIGNED] = " >>> ",
    [OP_PLUS] = " +",
    [OP_NEGATE] = " -",
    [OP_NOT] = " !",
    [OP_BIT_NOT] = " ~",
};

static void print_term(struct buf *out, const struct term *term, enum style style);
static void print_attr(struct buf *out, const struct ad_attr *attr, enum style style);

static bool needs_escape(unsigned char c, char quote, enum style style)
{
    if (c == (unsigned char)quote)
        return true;
    return style != STYLE_OLD && (c == '\\' || c < ' ' || (c > '~' && style == STYLE_NEW));
}

static void print_quoted(struct buf *out, const char *text, char quote, enum style style)
{
    static const char meanings[] = "\a\b\f\n\r\t\v\\\"'", letters[] = "abfnrtv\\\"'";

    buf_putc(out, quote);
    for (;;) {
        const char *meaning;
        size_t plain = 0;

        while (text[plain] != '\0' && !needs_escape((unsigned char)text[plain], quote, style))
            plain++;
        buf_add(out, text, plain);
        text += plain;
        if (*text == '\0')
            break;
        meaning = strchr(meanings, *text);
        if (meaning != NULL)
            buf_printf(out, "\\%c", letters[meaning - meanings]);
        else
            buf_printf(out, "\\%03o", (unsigned char)*text);
        text++;
    }
    buf_putc(out, quote);
}

static void print_name(struct buf *out, const char *name, enum style style)
{
    if (name_needs_quotes(span_of(name)))
        print_quoted(out, name, '\'', style);
    else
        buf_puts(out, name);
}

/* For the many reals that a few decimals give exactly. */
static bool print_short_real(struct buf *out, double real)
{
    double scale = 10;

    for (int decimals = 1; fabs(real) >= 1e-4 && fabs(real) * scale < 1e15; decimals++) {
        double scaled = nearbyint(real * scale);

        if (scaled / scale == real) {
            decimal_print(out, (int64_t)scaled, decimals);
            return true;
        }
        scale *= 10;
    }
    return false;
}

static void print_real(struct buf *out, double real, enum style style)
{
    size_t start = out->len;

    if (real == 0) {
        buf_puts(out, signbit(real) ? "-0.0" : "0.0");
    } else if (!isfinite(real)) {
        buf_printf(out, "real(\"%s\")", isnan(real) ? "NaN" : real > 0 ? "INF" : "-INF");
    } else if (style == STYLE_NEW) {
        buf_printf(out, "%.15E", real);
    } else if (!(style == STYLE_OLD ? decimal_print_16_digits : print_short_real)(out, real)) {
        buf_printf(out, "%.*G", style == STYLE_EXACT ? 17 : 16, real);
        if (strpbrk(out->data + start, ".E") == NULL)
            buf_puts(out, ".0");
    }
}

static void print_joined(struct buf *out, const struct term *terms, size_t count,
                         const char *separator, enum style style)
{
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            buf_puts(out, separator);
        print_term(out, &terms[i], style);
    }
}

static void print_list(struct buf *out, const struct term *items, size_t count, enum style style)
{
    buf_puts(out, "{ ");
    print_joined(out, items, count, ",", style);
    buf_puts(out, " }");
}

static void print_whole_ad(struct buf *out, const struct ad *ad, enum style style)
{
    struct ad_cursor cursor = { .ad = ad };
    struct ad_attr attr;

    buf_puts(out, "[ ");
    for (const char *separator = ""; ad_next(&cursor, &attr); separator = "; ") {
        buf_puts(out, separator);
        print_name(out, attr.name->spelling, style);
        buf_puts(out, " = ");
        print_attr(out, &attr, style);
    }
    buf_puts(out, " ]");
}

static void print_value(struct buf *out, struct value value, enum style style)
{
    switch (value.type) {
    case VALUE_UNDEFINED:
        buf_puts(out, "undefined");
        break;
    case VALUE_ERROR:
        buf_puts(out, "error");
        break;
    case VALUE_BOOL:
        buf_puts(out, value.integer ? "true" : "false");
        break;
    case VALUE_INT:
        decimal_print(out, value.integer, 0);
        break;
    case VALUE_REAL:
        print_real(out, value.real, style);
        break;
    case VALUE_STRING:
        print_quoted(out, value.string, '"', style);
        break;
    case VALUE_ABSTIME:
    case VALUE_RELTIME:
        buf_puts(out, value.type == VALUE_ABSTIME ? "absTime(\"" : "relTime(\"");
        time_print(out, value);
        buf_puts(out, "\")");
        break;
    case VALUE_LIST:
        print_list(out, value.list->items, value.list->count, style);
        break;
    case VALUE_RECORD:
        if (value.record->record != NULL)
            print_term(out, value.record->record, style);
        else
            print_whole_ad(out, value.record->view.ad, style);
        break;
    }
}

static const char *operator_text(enum operator_kind op, enum style style)
{
    if (style == STYLE_NEW && (op == OP_IS || op == OP_ISNT))
        return op == OP_IS ? " is " : " isnt ";
    return operator_texts[op];
}

static void print_enclosed(struct buf *out, const char *open, const struct term *term,
                           const char *close, enum style style)
{
    buf_puts(out, open);
    print_term(out, term, style);
    buf_puts(out, close);
}

static void print_term(struct buf *out, const struct term *term, enum style style)
{
    switch ((enum term_kind)term->kind) {
    case TERM_LITERAL:
        print_value(out, term->literal, style);
        break;
    case TERM_MY:
    case TERM_TARGET:
    case TERM_SELECT:
        print_term(out, term->operands, style);
        /* Right after a number, the dot would be read back as a decimal point. */
        if (term->operands->kind == TERM_LITERAL && ascii_digit(out->data[out->len - 1]))
            buf_putc(out, ' ');
        /* fall through */
    case TERM_ABSOLUTE:
        buf_putc(out, '.');
        /* fall through */
    case TERM_ATTRIBUTE:
    case TERM_SCOPE:
        print_name(out, term->name->spelling, style);
        break;
    case TERM_SUBSCRIPT:
        print_term(out, &term->operands[0], style);
        print_enclosed(out, "[", &term->operands[1], "]", style);
        break;
    case TERM_PARENTHESES:
        print_enclosed(out, "(", term->operands, ")", style);
        break;
    case TERM_UNARY:
        print_enclosed(out, operator_text(term->op, style), term->operands, "", style);
        break;
    case TERM_BINARY:
        print_joined(out, term->operands, 2, operator_text(term->op, style), style);
        break;
    case TERM_AND:
        print_joined(out, term->operands, term->count, " && ", style);
        break;
    case TERM_OR:
        print_joined(out, term->operands, term->count, " || ", style);
        break;
    case TERM_CONDITIONAL:
        print_enclosed(out, "", &term->operands[0], " ? ", style);
        print_joined(out, &term->operands[1], 2, " : ", style);
        break;
    case TERM_DEFAULT:
        print_joined(
            out, term->operands, 2,
            term->op == DEFAULT_BINDS_LOOSELY && style != STYLE_NEW ? " ? : " : " ?: ", style);
        break;
    case TERM_CALL:
        print_name(out, term->name->spelling, style);
        buf_putc(out, '(');
        print_joined(out, term->operands, term->count, ",", style);
        buf_putc(out, ')');
        break;
    case TERM_LIST:
        print_list(out, term->operands, term->count, style);
        break;
    case TERM_RECORD:
        buf_puts(out, "[ ");
        print_joined(out, term->operands, term->count, "; ", style);
        buf_puts(out, " ]");
        break;
    case TERM_FIELD:
        print_name(out, term->name->spelling, style);
        print_enclosed(out, " = ", term->operands, "", style);
        break;
    }
}

static bool prints_as_written(const struct expr *expr, enum style style)
{
    const struct term *root = &expr->root;

    return expr->is_portable &&
           (style == STYLE_EXACT || (style == STYLE_OLD && root->kind == TERM_LITERAL &&
                                     root->literal.type == VALUE_STRING &&
                                     expr->source_len == root->literal.len + strlen("\"\"")));
}

static void print_attr(struct buf *out, const struct ad_attr *attr, enum style style)
{
    if (attr->expr == NULL)
        print_value(out, attr->constant, style);
    else if (prints_as_written(attr->expr, style))
        buf_add(out, attr->expr->source, attr->expr->source_len);
    else
        print_term(out, &attr->expr->root, style);
}

void value_print(struct buf *out, struct value value, enum ad_syntax syntax)
{
    print_value(out, value, (enum style)syntax);
}

void term_print(struct buf *out, const struct term *term, enum ad_syntax syntax)
{
    print_term(out, term, (enum style)syntax);
}

void ad_name_print(struct buf *out, const char *name)
{
    print_name(out, name, STYLE_EXACT);
}

void ad_attr_print(struct buf *out, const struct ad_attr *attr, enum ad_syntax syntax)
{
    print_attr(out, attr, (enum style)syntax);
}

void value_print_exact(struct buf *out, struct value value)
{
    print_value(out, value, STYLE_EXACT);
}

void ad_attr_print_exact(struct buf *out, const struct ad_attr *attr)
{
    print_attr(out, attr, STYLE_EXACT);
}

static bool next_projected(struct ad_cursor *cursor, const struct ad_selection *selection,
                           struct ad_attr *attr)
{
    while (cursor->position < selection->only_count) {
        size_t place = cursor->position++;
        struct ad_key key = selection->only[place];

        if ((place < selection->picked_count ? ad_picked(selection->picker, place, attr)
                                             : ad_find(cursor->ad, key, attr)) &&
            (!selection->own_only || layout_find(cursor->ad->layout, key) != NO_POSITION))
            return true;
    }
    return false;
}

bool ad_next_selected(struct ad_cursor *cursor, const struct ad_selection *selection,
                      struct ad_attr *attr)
{
    if (selection == NULL)
        return ad_next(cursor, attr);
    cursor->own_only = selection->own_only;
    while (selection->only_count > 0 ? next_projected(cursor, selection, attr)
                                     : ad_next(cursor, attr)) {
        if (selection->hides == NULL || !selection->hides(attr->name))
            return true;
    }
    return false;
}

void ad_print_exact(struct buf *out, const struct ad *ad, const struct ad_selection *selection)
{
    struct ad_cursor cursor = { .ad = ad };
    struct ad_attr attr;

    while (ad_next_selected(&cursor, selection, &attr)) {
        if (attr.name->is_plain)
            buf_add(out, attr.name->spelling, attr.name->key.len);
        else
            print_quoted(out, attr.name->spelling, '\'', STYLE_EXACT);
        buf_add(out, " = ", 3);
        print_attr(out, &attr, STYLE_EXACT);
        buf_putc(out, '\n');
    }
}
