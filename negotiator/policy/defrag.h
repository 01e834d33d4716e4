/* defrag.h - draining machines at a steady rate, blind to the queue, as condor_defrag does. */
#ifndef ALLOT_NEGOTIATOR_POLICY_DEFRAG_H
#define ALLOT_NEGOTIATOR_POLICY_DEFRAG_H

#include "negotiator/shares/cycle_state.h"

/* Start from `{ 0 }`. */
struct defrag_memory {
    bool has_polled;
    int64_t polled_at;
    double fraction; /* of a drain, left over from the polls so far */
};

/* If a poll is due, orders and cancels drains. Slots that are to drain get no more matches. */
void defrag_poll(struct cycle *cycle, struct defrag_memory *memory);

#endif
