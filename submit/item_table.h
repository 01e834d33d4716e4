/* item_table.h - the rows of `queue from table`: CSV, as spreadsheets and R write it. */
#ifndef ALLOT_SUBMIT_ITEM_TABLE_H
#define ALLOT_SUBMIT_ITEM_TABLE_H

#include "base/err.h"
#include "base/text.h"

/* Between the values of a row, it overrides every other separator. */
#define UNIT_SEPARATOR "\x1f"

/*
 * Takes the heading off `rows`, and leaves the others as bare values with UNIT_SEPARATOR between.
 * If there are no `variables` the heading names them, with "" for a column that has no name.
 */
int item_table_read(strvec *rows, strvec *variables, strvec *warnings, struct allot_err *err);

#endif
