/*
 * checksums.h - for store.c. SQLite notices damage to its trees, but none to the values in them. So
 * a table may have a column `checksum`, which is kept up for each row, over all its other columns.
 * An INSERT gives it NULL, or saves a second write by giving row_checksum(EACH, OTHER, COLUMN).
 * A row that another program has left with NULL there is taken as it is.
 */
#ifndef ALLOT_STORE_CHECKSUMS_H
#define ALLOT_STORE_CHECKSUMS_H

#include "store/store.h"

struct sqlite3;

/* Gives the connection the SQL functions that the rest needs. Returns SQLite's code. */
int checksums_define(struct sqlite3 *db);
/* Only reads. Fails at the first row that is damaged, and names it. */
int checksums_verify(struct store *store, struct allot_err *err);
/* After a migration, which may have changed any row. */
int checksums_recompute(struct store *store, struct allot_err *err);
/* For all that this connection writes from now on. */
int checksums_maintain(struct store *store, struct allot_err *err);

#endif
