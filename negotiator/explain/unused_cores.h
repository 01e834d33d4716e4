/* unused_cores.h - why cores are still free after a cycle's matches. Needs the idle reasons. */
#ifndef ALLOT_NEGOTIATOR_EXPLAIN_UNUSED_CORES_H
#define ALLOT_NEGOTIATOR_EXPLAIN_UNUSED_CORES_H

#include "negotiator/shares/cycle_state.h"

/* For a slot that nobody has claimed, or a partitionable one. */
enum unused_kind unused_cause(struct cycle *cycle, const struct slot_facts *slot);
/* Fills in the decision's `unused_cores` and `refusing_slots`. */
void unused_count(struct cycle *cycle);

#endif
