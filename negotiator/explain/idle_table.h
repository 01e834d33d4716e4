/* idle_table.h - somebody's idle jobs, counted by reason. */
#ifndef ALLOT_NEGOTIATOR_EXPLAIN_IDLE_TABLE_H
#define ALLOT_NEGOTIATOR_EXPLAIN_IDLE_TABLE_H

#include "negotiator/explain/answer.h"

typedef bool outcome_filter(const struct cycle *cycle, const struct outcome *outcome,
                            const void *sought);

/* Writes the table, and returns its rows. */
json_t *show_idle_jobs(struct answer *answer, outcome_filter *counts, const void *sought);

#endif
