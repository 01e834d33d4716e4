/*
 * surplus_switch.h - surplus goes to the widest jobs first, after BNL's controller.
 *
 * Narrow jobs fit every gap, so they win any surplus that both autoclusters may take. While a group
 * with wider jobs has demand, the narrower ones stay at their quota, and the gaps grow until wide
 * jobs fit.
 */
#ifndef ALLOT_NEGOTIATOR_POLICY_SURPLUS_SWITCH_H
#define ALLOT_NEGOTIATOR_POLICY_SURPLUS_SWITCH_H

#include "negotiator/shares/cycle_state.h"

/* Start from `{ 0 }`. */
struct switch_memory {
    int64_t noted_at;
    struct map queues; /* by group name, so that the tree may change */
};

void switch_memory_free(struct switch_memory *memory);

/* Sets each group's `surplus_closed`, from the idle jobs of all. */
void surplus_switch_set(struct cycle *cycle, struct switch_memory *memory);

#endif
