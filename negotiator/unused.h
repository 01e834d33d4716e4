/* unused.h - why cores are still free after a cycle's matches. Needs the verdicts. */
#ifndef ALLOT_NEGOTIATOR_UNUSED_H
#define ALLOT_NEGOTIATOR_UNUSED_H

#include "negotiator/state.h"

/* For a slot that nobody has claimed, or a partitionable one. */
enum unused_kind unused_cause(struct cycle *cycle, const struct market_slot *slot);
/* Fills in the decision's `unused_cores`. */
void unused_count(struct cycle *cycle);

#endif
