/* items.h - what a queue statement loops over. */
#ifndef ALLOT_SUBMIT_ITEMS_H
#define ALLOT_SUBMIT_ITEMS_H

#include "submit/description.h"

/* A statement with no list has one empty item, and no variables. Start from `{ 0 }`. */
struct items {
    int64_t jobs_each;
    strvec variables;
    strvec rows;
    size_t first, end, stride; /* the rows that the slice selects */
    const char *separators;    /* between the values in a row */
    strvec warnings;           /* which do not name the line */
};

/*
 * Reads `[COUNT] [VARIABLES] [in|from|matching [SLICE] LIST]`, taking the rest of a list that is
 * left open from `script`. Errors do not name the line.
 */
int items_read(struct items *items, struct description *description, const char *arguments,
               struct script *script, struct allot_err *err);
size_t items_selected(const struct items *items);
/* Sets the variables from a row. The last takes what the others leave. */
void items_assign(const struct items *items, const char *row, struct settings *settings,
                  const char *origin);
void items_free(struct items *items);

#endif
