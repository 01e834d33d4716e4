/*
 * batch.h - statements that change a file together. A batch is plain bytes, which mean the same in
 * any process, and two batches end to end are a batch.
 */
#ifndef ALLOT_STORE_BATCH_H
#define ALLOT_STORE_BATCH_H

#include "store/store.h"

struct batch;

struct batch *batch_create(void);
void batch_destroy(struct batch *batch); /* accepts NULL */
/* Copies `args`. `sql` should be a literal, whose effect depends on nothing but the file. */
void batch_add(struct batch *batch, const char *sql, const struct sql_arg *args);
/* Adds copies of the statements of `more`. */
void batch_append(struct batch *batch, const struct batch *more);
/* Borrowed until the batch next changes. Empty if it has no statement. */
struct span batch_bytes(const struct batch *batch);

/* Runs the statements in these bytes, which may have come from anywhere. */
int batch_run(struct span bytes, struct store *store, struct allot_err *err);

#endif
