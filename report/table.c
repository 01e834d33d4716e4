#include "report/table.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/arena.h"
#include "base/vec.h"
#include "report/escape.h"
#include "report/units.h"

struct cell {
    enum {
        CELL_BLANK,
        CELL_TEXT,
        CELL_INT,
        CELL_REAL,
    } type;
    union {
        const char *text;
        int64_t integer;
        double real;
    };
};

struct table {
    struct column *columns;
    size_t column_count;
    VEC(struct cell) cells;
    struct arena texts;
};

struct table *table_create(const struct column *columns, size_t count)
{
    struct table *table = xcalloc(1, sizeof(*table));

    table->columns = xmemdup(columns, count * sizeof(*columns));
    table->column_count = count;
    return table;
}

void table_destroy(struct table *table)
{
    if (table == NULL)
        return;
    free(table->columns);
    vec_free(&table->cells);
    arena_free(&table->texts);
    free(table);
}

void table_blank(struct table *table)
{
    vec_push(&table->cells, (struct cell){ .type = CELL_BLANK });
}

void table_text(struct table *table, const char *text)
{
    if (text == NULL)
        table_blank(table);
    else
        vec_push(&table->cells,
                 (struct cell){ .type = CELL_TEXT, .text = arena_strdup(&table->texts, text) });
}

void table_textf(struct table *table, const char *format, ...)
{
    struct buf text = { 0 };
    va_list args;

    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    table_text(table, buf_text(&text));
    buf_free(&text);
}

void table_int(struct table *table, int64_t number)
{
    vec_push(&table->cells, (struct cell){ .type = CELL_INT, .integer = number });
}

void table_real(struct table *table, double number)
{
    if (isfinite(number))
        vec_push(&table->cells, (struct cell){ .type = CELL_REAL, .real = number });
    else
        table_blank(table);
}

size_t table_rows(const struct table *table)
{
    return table->column_count > 0 ? table->cells.count / table->column_count : 0;
}

static const struct cell *cell_at(const struct table *table, size_t row, size_t column)
{
    return &table->cells.items[row * table->column_count + column];
}

static const char *key_of(const struct column *column)
{
    return column->key != NULL ? column->key : column->heading;
}

static bool is_flush_right(const struct column *column)
{
    return column->type != COLUMN_TEXT || column->flush_right;
}

/* What a person reads. The result lasts until `scratch` changes. */
static const char *shown(const struct cell *cell, const struct column *column, bool with_commas,
                         struct buf *scratch)
{
    double number;

    if (cell->type == CELL_BLANK || cell->type == CELL_TEXT)
        return cell->type == CELL_TEXT ? cell->text : "";
    number = cell->type == CELL_INT ? (double)cell->integer : cell->real;
    buf_truncate(scratch, 0);
    if (column->type == COLUMN_PERCENT)
        buf_printf(scratch, "%.*f %%", column->decimals, 100 * number);
    else if (with_commas)
        number_print(scratch, number, column->decimals);
    else if (cell->type == CELL_INT && column->decimals == 0)
        buf_printf(scratch, "%" PRId64, cell->integer);
    else
        buf_printf(scratch, "%.*f", column->decimals, number);
    return buf_text(scratch);
}

/* What a program reads. */
static void write_datum(struct buf *out, const struct cell *cell,
                        void (*escape)(struct buf *, const char *), const char *blank)
{
    if (cell->type == CELL_TEXT)
        escape(out, cell->text);
    else if (cell->type == CELL_INT)
        buf_printf(out, "%" PRId64, cell->integer);
    else if (cell->type == CELL_REAL)
        buf_printf(out, "%.15g", cell->real);
    else
        buf_puts(out, blank);
}

/* Aligned text is written twice: first to nowhere, to learn the widths. */
struct text_layout {
    const struct table *table;
    size_t *widths;
    struct buf number;
    struct buf escaped;
};

/* `cells` is NULL for the headings. */
static void write_text_line(struct text_layout *layout, const struct cell *cells, struct buf *out)
{
    size_t spaces = 0; /* held back, so that no line ends in any */

    for (size_t i = 0; i < layout->table->column_count; i++) {
        const struct column *column = &layout->table->columns[i];
        const char *text =
            cells != NULL ? shown(&cells[i], column, false, &layout->number) : column->heading;
        size_t len, padding;

        buf_truncate(&layout->escaped, 0);
        len = escape_terminal(&layout->escaped, text);
        if (len > layout->widths[i])
            layout->widths[i] = len;
        padding = layout->widths[i] - len;
        spaces += is_flush_right(column) ? padding : 0;
        if (out != NULL && len > 0) {
            buf_repeat(out, ' ', spaces);
            buf_puts(out, buf_text(&layout->escaped));
            spaces = 0;
        }
        spaces += (is_flush_right(column) ? 0 : padding) + 1;
    }
    if (out != NULL)
        buf_putc(out, '\n');
}

static void write_text_lines(struct text_layout *layout, bool with_headings, struct buf *out)
{
    if (with_headings)
        write_text_line(layout, NULL, out);
    for (size_t row = 0; row < table_rows(layout->table); row++)
        write_text_line(layout, cell_at(layout->table, row, 0), out);
}

static void write_text(const struct table *table, bool with_headings, struct buf *out)
{
    struct text_layout layout = { .table = table,
                                  .widths = xcalloc(table->column_count, sizeof(size_t)) };

    for (size_t i = 0; i < table->column_count; i++)
        layout.widths[i] = (size_t)table->columns[i].width;
    write_text_lines(&layout, with_headings, NULL);
    write_text_lines(&layout, with_headings, out);
    free(layout.widths);
    buf_free(&layout.number);
    buf_free(&layout.escaped);
}

static void write_csv(const struct table *table, struct buf *out)
{
    size_t last = table->column_count - 1;

    for (size_t i = 0; i <= last; i++) {
        escape_csv(out, key_of(&table->columns[i]));
        buf_putc(out, i < last ? ',' : '\n');
    }
    for (size_t row = 0; row < table_rows(table); row++) {
        for (size_t i = 0; i <= last; i++) {
            write_datum(out, cell_at(table, row, i), escape_csv, "");
            buf_putc(out, i < last ? ',' : '\n');
        }
    }
}

static void write_json(const struct table *table, struct buf *out)
{
    buf_putc(out, '[');
    for (size_t row = 0; row < table_rows(table); row++) {
        buf_puts(out, row > 0 ? ",\n  {" : "\n  {");
        for (size_t i = 0; i < table->column_count; i++) {
            buf_puts(out, i > 0 ? ", " : "");
            escape_json(out, key_of(&table->columns[i]));
            buf_puts(out, ": ");
            write_datum(out, cell_at(table, row, i), escape_json, "null");
        }
        buf_putc(out, '}');
    }
    buf_puts(out, table_rows(table) > 0 ? "\n]\n" : "]\n");
}

/* A narrow page has no row of headings, and shows each cell after its `label`. */
static void write_html_cell(struct buf *out, const char *tag, const struct column *column,
                            const char *label, const char *text, const char *link)
{
    buf_printf(out, "<%s%s", tag, is_flush_right(column) ? " class=\"number\"" : "");
    if (label != NULL) {
        buf_puts(out, " data-label=\"");
        escape_html(out, label);
        buf_putc(out, '"');
    }
    buf_putc(out, '>');
    if (link != NULL) {
        buf_puts(out, "<a href=\"");
        escape_html(out, link);
        escape_url(out, text);
        buf_puts(out, "\">");
    }
    escape_html(out, text);
    buf_printf(out, "%s</%s>", link != NULL ? "</a>" : "", tag);
}

static void write_html(const struct table *table, struct buf *out)
{
    struct buf number = { 0 };

    buf_puts(out, "<table>\n<thead><tr>");
    for (size_t i = 0; i < table->column_count; i++)
        write_html_cell(out, "th", &table->columns[i], NULL, table->columns[i].heading, NULL);
    buf_puts(out, "</tr></thead>\n<tbody>\n");
    for (size_t row = 0; row < table_rows(table); row++) {
        buf_puts(out, "<tr>");
        for (size_t i = 0; i < table->column_count; i++) {
            const struct column *column = &table->columns[i];
            const struct cell *cell = cell_at(table, row, i);

            write_html_cell(out, "td", column, i > 0 ? column->heading : NULL,
                            shown(cell, column, true, &number),
                            cell->type == CELL_TEXT ? column->link : NULL);
        }
        buf_puts(out, "</tr>\n");
    }
    buf_puts(out, "</tbody>\n</table>\n");
    buf_free(&number);
}

void table_write(const struct table *table, enum table_form form, struct buf *out)
{
    if (form == TABLE_CSV)
        write_csv(table, out);
    else if (form == TABLE_JSON)
        write_json(table, out);
    else if (form == TABLE_HTML)
        write_html(table, out);
    else
        write_text(table, form == TABLE_TEXT, out);
}

void table_write_meanings(const struct table *table, enum table_form form, struct buf *out)
{
    size_t count = 0;

    for (const struct column *column = table->columns;
         column < table->columns + table->column_count; column++) {
        if (column->meaning == NULL)
            continue;
        if (form == TABLE_HTML) {
            buf_puts(out, count++ == 0 ? "<p class=\"note\"><b>" : " <b>");
            escape_html(out, column->heading);
            buf_puts(out, ":</b> ");
            escape_html(out, column->meaning);
        } else {
            buf_printf(out, "  %s: %s\n", column->heading, column->meaning);
        }
    }
    if (count > 0)
        buf_puts(out, "</p>\n");
}

void table_print(const struct table *table, enum table_form form)
{
    struct buf out = { 0 };

    table_write(table, form, &out);
    fputs(buf_text(&out), stdout);
    buf_free(&out);
}
