/*
 * table.h - rows of typed cells, written as aligned text, CSV, JSON or HTML.
 *
 * Users' text stays text in each: control characters cannot reach a terminal, a spreadsheet finds
 * no formula, and a browser no markup.
 */
#ifndef ALLOT_REPORT_TABLE_H
#define ALLOT_REPORT_TABLE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"

enum column_type {
    COLUMN_TEXT,    /* flush left; all others are flush right */
    COLUMN_NUMBER,  /* with `decimals` places in text and HTML, and all of them in CSV and JSON */
    COLUMN_PERCENT, /* a fraction: 0.5 is "50.0 %" in text and HTML, and 0.5 in CSV and JSON */
};

struct column {
    const char *heading; /* in text and HTML */
    const char *key;     /* in CSV and JSON; NULL to use the heading */
    enum column_type type;
    int decimals;
    int width;           /* the least, in text; a column grows to fit its cells */
    bool flush_right;    /* for text such as a duration */
    const char *link;    /* in HTML, a text cell links to this and then its own text, encoded */
    const char *meaning; /* of the heading, as a sentence, for those who may not know the term */
};

enum table_form {
    TABLE_TEXT,
    TABLE_TEXT_BARE, /* without the headings */
    TABLE_CSV,       /* RFC 4180, but with LF; the keys come first */
    TABLE_JSON,      /* an array with one object a row */
    TABLE_HTML,      /* one <table> element */
};

struct table;

/* Copies the columns, and borrows their texts. */
struct table *table_create(const struct column *columns, size_t count);
void table_destroy(struct table *table); /* accepts NULL */

/* Each fills the next cell, from left to right and then down. Text is copied. */
void table_text(struct table *table, const char *text); /* NULL is table_blank() */
void table_textf(struct table *table, const char *format, ...) PRINTF_LIKE(2, 3);
void table_int(struct table *table, int64_t number);
void table_real(struct table *table, double number); /* not finite is table_blank() */
void table_blank(struct table *table);               /* null in JSON */

size_t table_rows(const struct table *table);
void table_write(const struct table *table, enum table_form form, struct buf *out);
/* The meanings of its columns, as TABLE_TEXT or TABLE_HTML. Nothing if they have none. */
void table_write_meanings(const struct table *table, enum table_form form, struct buf *out);
/* To standard output. */
void table_print(const struct table *table, enum table_form form);

#endif
