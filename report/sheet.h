/*
 * sheet.h - one row an ad and one column an expression, laid out as HTCondor's tools do it, since
 * sites' scripts read their output byte for byte. For other figures, see table.h.
 */
#ifndef ALLOT_REPORT_SHEET_H
#define ALLOT_REPORT_SHEET_H

#include "base/buf.h"
#include "classad/eval.h"

enum sheet_flag {
    SHEET_LEFT = 1 << 0,   /* text is flush left; what %d, %f or %T give never is */
    SHEET_GROWS = 1 << 1,  /* to fit its cells and heading; otherwise a long cell pushes on */
    SHEET_CUTS = 1 << 2,   /* a long cell is cut to the width */
    SHEET_JOINED = 1 << 3, /* nothing separates it from the column before */
};

/* Shown as a row of question marks in brackets, as wide as the column. */
#define SHEET_UNKNOWN "[?]"

/* Turns a value into the text that the format then takes. False if there is none. */
typedef bool sheet_renderer(struct buf *out, struct value value, struct evaluator *ev);

struct sheet_column {
    const char *heading;    /* NULL for none */
    const char *expression; /* in old syntax */
    const char *format;     /* see value_format.h */
    int width;              /* 0 for the format's own */
    unsigned flags;
    const char *missing; /* for a value that the format does not suit; NULL for blanks */
    sheet_renderer *render;
    const char *label; /* printed before each value */
};

/* Any of the texts may be NULL. */
struct sheet_style {
    const char *row_start;
    const char *cell_end; /* these two come between cells */
    const char *cell_start;
    const char *row_end;
    size_t max_width; /* rows are cut to it; 0 for no limit */
};

struct sheet;

/* `for_terminal` escapes control characters in values, and lets every column grow. */
struct sheet *sheet_create(struct ad_store *store, int64_t now, bool for_terminal);
void sheet_destroy(struct sheet *sheet); /* accepts NULL */

/* Both borrow the texts. Add all columns before the first row. */
void sheet_set_style(struct sheet *sheet, struct sheet_style style);
int sheet_add_column(struct sheet *sheet, const struct sheet_column *column, struct allot_err *err);

size_t sheet_columns(const struct sheet *sheet);
bool sheet_has_headings(const struct sheet *sheet);
/* As term_reads(), for all the columns. */
unsigned sheet_reads(const struct sheet *sheet, term_visitor *visit, void *context);

void sheet_add_row(struct sheet *sheet, const struct ad *ad);
void sheet_write_headings(const struct sheet *sheet, struct buf *out);
/* Writes the rows added so far, and forgets them. */
void sheet_write_rows(struct sheet *sheet, struct buf *out);

#endif
