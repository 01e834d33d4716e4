#include "report/sheet.h"

#include "classad/print.h"
#include "report/value_format.h"

struct live_column {
    struct sheet_column spec;
    const struct expr *expr;
    struct value_format format;
    size_t width;
};

/* Its text is in the sheet's `texts`, right after that of the cell before. */
struct sheet_cell {
    uint32_t len : 31; /* EVAL_BYTES_MAX is far less */
    bool is_missing : 1;
};

struct sheet {
    struct ad_store *store;
    struct evaluator *ev;
    bool for_terminal;
    struct sheet_style style;
    VEC(struct live_column) columns;
    VEC(struct sheet_cell) cells;
    struct buf texts;
    struct buf scratch;
};

struct sheet *sheet_create(struct ad_store *store, int64_t now, bool for_terminal)
{
    struct sheet *sheet = xcalloc(1, sizeof(*sheet));

    sheet->store = store;
    sheet->ev = evaluator_create();
    sheet->for_terminal = for_terminal;
    evaluator_set_time(sheet->ev, now);
    return sheet;
}

static void free_column(struct live_column *column)
{
    expr_release(column->expr);
    value_format_free(&column->format);
}

void sheet_destroy(struct sheet *sheet)
{
    if (sheet == NULL)
        return;
    vec_foreach (column, &sheet->columns)
        free_column(column);
    vec_free(&sheet->columns);
    vec_free(&sheet->cells);
    buf_free(&sheet->texts);
    buf_free(&sheet->scratch);
    evaluator_destroy(sheet->ev);
    free(sheet);
}

void sheet_set_style(struct sheet *sheet, struct sheet_style style)
{
    sheet->style = style;
}

static void widen(struct live_column *column, size_t width)
{
    if ((column->spec.flags & SHEET_GROWS) != 0 && width > column->width)
        column->width = width;
}

int sheet_add_column(struct sheet *sheet, const struct sheet_column *column, struct allot_err *err)
{
    struct live_column live = { .spec = *column };

    live.expr = expr_parse(sheet->store, span_of(column->expression), SYNTAX_OLD, err);
    if (live.expr == NULL || value_format_parse(&live.format, column->format, err) < 0) {
        const char *culprit = live.expr == NULL ? column->expression : column->format;

        free_column(&live);
        return err_prefix(err, "\"%s\"", culprit);
    }
    live.width = (size_t)(column->width > 0 ? column->width : live.format.width);
    if (column->heading != NULL) {
        live.spec.flags |= sheet->for_terminal ? SHEET_GROWS : 0;
        widen(&live, strlen(column->heading));
    }
    vec_push(&sheet->columns, live);
    return 0;
}

size_t sheet_columns(const struct sheet *sheet)
{
    return sheet->columns.count;
}

bool sheet_has_headings(const struct sheet *sheet)
{
    vec_foreach (column, &sheet->columns) {
        if (column->spec.heading != NULL)
            return true;
    }
    return false;
}

unsigned sheet_reads(const struct sheet *sheet, term_visitor *visit, void *context)
{
    unsigned reads = 0;

    vec_foreach (column, &sheet->columns)
        reads |= term_reads(expr_term(column->expr), visit, context);
    return reads;
}

/* What %r shows, and %s for an attribute that is no string. False if there is no such thing. */
static bool write_unevaluated(const struct live_column *column, const struct ad *ad,
                              struct buf *out)
{
    const struct term *term = expr_term(column->expr);
    struct ad_attr attr;

    if (term->kind == TERM_ATTRIBUTE && ad_find(ad, term->name->key, &attr))
        ad_attr_print(out, &attr, SYNTAX_OLD);
    else if (column->format.conversion != CONVERT_RAW)
        return false;
    else if (term->kind == TERM_ATTRIBUTE)
        buf_puts(out, "undefined");
    else
        term_print(out, term, SYNTAX_OLD);
    return true;
}

/* The value for the column's format. A string may be in the sheet's scratch. */
static struct value cell_value(struct sheet *sheet, const struct live_column *column,
                               const struct ad *ad)
{
    enum conversion conversion = column->format.conversion;
    struct value value = eval_expr(sheet->ev, column->expr, ad, NULL);
    bool has_text;

    buf_truncate(&sheet->scratch, 0);
    if (column->spec.render != NULL)
        has_text = column->spec.render(&sheet->scratch, value, sheet->ev);
    else if (conversion == CONVERT_RAW ||
             (conversion == CONVERT_STRING && value.type != VALUE_STRING))
        has_text = write_unevaluated(column, ad, &sheet->scratch);
    else
        return value;
    return has_text ? value_string(buf_text(&sheet->scratch)) : value_undefined();
}

/*
 * The room that a cell asks for before any row is written. HTCondor measures a real in a longer
 * form than it prints, a string without its quotes, and other values only when their row comes.
 */
static size_t claimed_width(struct sheet *sheet, const struct live_column *column,
                            struct value value, size_t len)
{
    enum conversion conversion = column->format.conversion;

    if (sheet->for_terminal || (conversion != CONVERT_VALUE && conversion != CONVERT_QUOTED_VALUE))
        return len;
    if (value.type == VALUE_REAL) {
        buf_truncate(&sheet->scratch, 0);
        value_print(&sheet->scratch, value, SYNTAX_NEW);
        return sheet->scratch.len;
    }
    return value.type == VALUE_STRING ? value.len : value.type == VALUE_INT ? len : 0;
}

void sheet_add_row(struct sheet *sheet, const struct ad *ad)
{
    vec_foreach (column, &sheet->columns) {
        struct value value = cell_value(sheet, column, ad);
        size_t start = sheet->texts.len;
        struct sheet_cell cell;

        if (column->spec.label != NULL)
            buf_printf(&sheet->texts, "%s = ", column->spec.label);
        cell.is_missing =
            !value_format_apply(&column->format, value, sheet->for_terminal, &sheet->texts);
        cell.len = (sheet->texts.len - start) & INT32_MAX;
        vec_push(&sheet->cells, cell);
        if (!cell.is_missing && (column->spec.flags & SHEET_GROWS) != 0)
            widen(column, claimed_width(sheet, column, value, cell.len));
    }
}

static void write_optional(struct buf *out, const char *text)
{
    if (text != NULL)
        buf_puts(out, text);
}

static void begin_cell(const struct sheet *sheet, const struct live_column *column, struct buf *out)
{
    if (column == sheet->columns.items) {
        write_optional(out, sheet->style.row_start);
    } else if ((column->spec.flags & SHEET_JOINED) == 0) {
        write_optional(out, sheet->style.cell_end);
        write_optional(out, sheet->style.cell_start);
    }
}

static void end_row(const struct sheet *sheet, size_t row_start, struct buf *out)
{
    if (sheet->style.max_width > 0 && out->len > row_start + sheet->style.max_width)
        buf_truncate(out, row_start + sheet->style.max_width);
    write_optional(out, sheet->style.row_end);
}

static void write_padded(struct buf *out, struct span text, size_t width, bool flush_left)
{
    size_t padding = width > text.len ? width - text.len : 0;

    buf_repeat(out, ' ', flush_left ? 0 : padding);
    buf_add(out, text.data, text.len);
    buf_repeat(out, ' ', flush_left ? padding : 0);
}

void sheet_write_headings(const struct sheet *sheet, struct buf *out)
{
    size_t row_start = out->len;

    vec_foreach (column, &sheet->columns) {
        const char *heading = column->spec.heading != NULL ? column->spec.heading : "";

        begin_cell(sheet, column, out);
        write_padded(out, span_of(heading), column->width, true);
    }
    end_row(sheet, row_start, out);
}

static void write_missing(const struct live_column *column, struct buf *out)
{
    const char *missing = column->spec.missing != NULL ? column->spec.missing : "";

    if (strcmp(missing, SHEET_UNKNOWN) == 0 && column->width > 2) {
        buf_putc(out, '[');
        buf_repeat(out, '?', column->width - 2);
        buf_putc(out, ']');
    } else {
        write_padded(out, span_of(missing), column->width, (column->spec.flags & SHEET_LEFT) != 0);
    }
}

static void write_cell(struct live_column *column, struct span text, struct buf *out)
{
    enum conversion conversion = column->format.conversion;
    bool is_number = conversion == CONVERT_INTEGER || conversion == CONVERT_REAL ||
                     conversion == CONVERT_DURATION;

    widen(column, text.len);
    if ((column->spec.flags & SHEET_CUTS) != 0 && text.len > column->width)
        text.len = column->width;
    write_padded(out, text, column->width, (column->spec.flags & SHEET_LEFT) != 0 && !is_number);
}

void sheet_write_rows(struct sheet *sheet, struct buf *out)
{
    const char *text = buf_text(&sheet->texts);

    for (size_t at = 0; at < sheet->cells.count;) {
        size_t row_start = out->len;

        vec_foreach (column, &sheet->columns) {
            struct sheet_cell cell = sheet->cells.items[at++];

            begin_cell(sheet, column, out);
            if (cell.is_missing)
                write_missing(column, out);
            else
                write_cell(column, (struct span){ text, cell.len }, out);
            text += cell.len;
        }
        end_row(sheet, row_start, out);
    }
    sheet->cells.count = 0;
    buf_truncate(&sheet->texts, 0);
}
