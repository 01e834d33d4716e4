/*
 * pledge.h - pledges over a long time.
 *
 * A group runs up a debt owed to it while it has work and holds less than its quota. Among
 * siblings, quota then moves from those who are owed the least to those who are owed the most.
 */
#ifndef ALLOT_NEGOTIATOR_POLICY_PLEDGE_H
#define ALLOT_NEGOTIATOR_POLICY_PLEDGE_H

#include "negotiator/shares/cycle_state.h"

/* Start from `{ 0 }`. */
struct pledge_memory {
    int64_t noted_at;
    struct map rates; /* by group: the weight by which it fell short, or, if negative, was repaid */
};

void pledge_memory_free(struct pledge_memory *memory);

/* Brings each group's `debt` up to date, and adjusts its `quota`. Needs pledges and demand. */
void pledge_repay(struct cycle *cycle, const struct pledge_memory *memory);
/* After the matches: notes how each debt will move until the next cycle. */
void pledge_note_rates(struct cycle *cycle, struct pledge_memory *memory);

#endif
