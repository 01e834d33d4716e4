#include "submit/item_table.h"

#include "base/buf.h"
#include "config/macro.h"

/* The first of these that the heading has parts the cells. */
static const char SEPARATORS[] = ",;\t";

/* Appends the text between quotes, and returns what follows them. NULL if they never close. */
static const char *read_quoted(const char *quote, struct buf *cell)
{
    for (const char *at = quote + 1; *at != '\0'; at++) {
        if (*at == '"' && *++at != '"')
            return at;
        buf_putc(cell, *at);
    }
    return NULL;
}

/* Returns the separator or NUL that ends the cell, or NULL. Quotes count only around all of it. */
static const char *read_cell(const char *start, char separator, struct buf *cell)
{
    const char *end = start + strspn(start, " ");

    if (*end == '"') {
        end = read_quoted(end, cell);
        if (end == NULL)
            return NULL;
        end += strspn(end, " ");
        if (*end == separator || *end == '\0')
            return end;
        buf_truncate(cell, 0);
    }
    end = strchrnul(start, separator);
    buf_add(cell, start, (size_t)(end - start));
    return end;
}

/* Leaves out the empty cells at the end, which `*width` counts too. */
static int split_row(const char *row, char separator, strvec *cells, size_t *width,
                     struct allot_err *err)
{
    const char *at = row;

    if (strstr(row, UNIT_SEPARATOR) != NULL)
        separator = *UNIT_SEPARATOR;
    do {
        struct buf cell = { 0 };

        at = read_cell(at, separator, &cell);
        vec_push(cells, buf_take(&cell));
        if (at == NULL)
            return err_set(err, "a quote does not close on its line in the table's row: %.80s",
                           row);
    } while (*at++ != '\0');
    *width = cells->count;
    while (cells->count > 0 && span_trim(span_of(vec_last(cells))).len == 0)
        free(vec_pop(cells));
    return 0;
}

static char separator_of(const char *heading)
{
    for (const char *separator = SEPARATORS; *separator != '\0'; separator++) {
        if (strchr(heading, *separator) != NULL)
            return *separator;
    }
    return SEPARATORS[0];
}

static void name_variables(const strvec *headings, strvec *variables, strvec *warnings)
{
    vec_foreach (heading, headings) {
        struct span name = span_trim(span_of(*heading));

        if (name.len > 0 && !macro_name_is_valid(name)) {
            vec_push(warnings, xasprintf("the table's heading \"%.80s\" cannot name a variable, so "
                                         "its column is left out",
                                         *heading));
            name.len = 0;
        }
        vec_push(variables, span_dup(name));
    }
}

/* The last variable takes the cells that the others leave. */
static char *join_cells(const strvec *cells, size_t variable_count, char separator)
{
    struct buf row = { 0 };

    for (size_t i = 0; i < cells->count; i++) {
        if (i > 0)
            buf_putc(&row, (char)(i < variable_count ? *UNIT_SEPARATOR : separator));
        buf_puts(&row, cells->items[i]);
    }
    return buf_take(&row);
}

static int read_body(const strvec *lines, size_t first, char separator, size_t columns,
                     size_t variable_count, strvec *rows, strvec *warnings, struct allot_err *err)
{
    bool has_warned = false;
    int rc = 0;

    for (size_t i = first; rc == 0 && i < lines->count; i++) {
        strvec cells = { 0 };
        size_t width = 0;

        rc = split_row(lines->items[i], separator, &cells, &width, err);
        if (cells.count > 0 && (cells.count > columns || width < columns) && !has_warned) {
            vec_push(warnings,
                     xasprintf("the table's heading has %zu cell%s, and this row %zu: %.80s",
                               columns, columns == 1 ? "" : "s", width, lines->items[i]));
            has_warned = true;
        }
        if (cells.count > 0)
            vec_push(rows, join_cells(&cells, variable_count, separator));
        strvec_free(&cells);
    }
    return rc;
}

int item_table_read(strvec *rows, strvec *variables, strvec *warnings, struct allot_err *err)
{
    strvec lines = *rows, headings = { 0 };
    /* Excel may name the separator on a line before the heading. */
    size_t first = lines.count > 1 && text_starts_folded(lines.items[0], "sep=");
    char separator = separator_of(lines.items[0]);
    size_t width;
    int rc = 0;

    *rows = (strvec){ 0 };
    if (strpbrk(lines.items[first], "\"" UNIT_SEPARATOR) == NULL &&
        strchr(lines.items[first], separator) == NULL)
        headings = text_split(lines.items[first], " ");
    else
        rc = split_row(lines.items[first], separator, &headings, &width, err);
    if (rc == 0 && variables->count == 0)
        name_variables(&headings, variables, warnings);
    if (rc == 0)
        rc = read_body(&lines, first + 1, separator, headings.count, variables->count, rows,
                       warnings, err);
    strvec_free(&headings);
    strvec_free(&lines);
    return rc;
}
