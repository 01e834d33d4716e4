/* run_time_rows.h - learned run times as rows of the ledger's file. For ledger_file.c. */
#ifndef ALLOT_ACCOUNTANT_RUN_TIME_ROWS_H
#define ALLOT_ACCOUNTANT_RUN_TIME_ROWS_H

#include "pool/run_times.h"
#include "store/writer.h"

/* Into an empty table. They are only estimates, so a row that makes no sense is passed over. */
int run_time_rows_load(struct store *store, struct run_time_table *table, struct allot_err *err);
/* Adds what has been learnt since the table had the serial `saved`. */
void run_time_rows_save(struct batch *batch, const struct run_time_table *table, int64_t saved);

#endif
