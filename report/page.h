/*
 * page.h - one HTML page that needs no other file and runs no script. Each function appends to
 * `out` and escapes the texts that it is given. A caller may append markup of its own between them.
 */
#ifndef ALLOT_REPORT_PAGE_H
#define ALLOT_REPORT_PAGE_H

#include "report/chart.h"
#include "report/table.h"

/* `subtitle` may be NULL. */
void page_begin(struct buf *out, const char *title, const char *subtitle);
void page_end(struct buf *out);

/* The two halves of page_begin(), for a page that adds to its <head> or has links on top. */
void page_open_head(struct buf *out, const char *title);
void page_open_body(struct buf *out, const char *title, const char *subtitle);

void page_heading(struct buf *out, const char *text);
void page_paragraph(struct buf *out, const char *text);
/* Drawn at both widths, of which the browser shows the one that fits. */
void page_chart(struct buf *out, const struct chart *chart);
/* With the meanings of its columns. On a narrow screen each row wraps, under its first cell. */
void page_table(struct buf *out, const struct table *table);

/* A number in large type. */
struct page_figure {
    const char *label;
    double value;
    int decimals;
    bool is_percent;       /* the value is a fraction */
    const char *otherwise; /* if not NULL, shown for a value that is not finite */
};

/* Side by side, but for those with nothing to show. */
void page_figures(struct buf *out, const struct page_figure *figures, size_t count);

#endif
