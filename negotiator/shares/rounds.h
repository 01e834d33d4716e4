/*
 * rounds.h - allocating and serving in rounds, until nothing is left that a job may have.
 *
 * Demand is only what jobs ask for, so a group may be allocated slots that its jobs do not match.
 * Say a pool of 100 has groups a, b and c with quotas of 50, 30 and 20. All accept surplus and have
 * endless jobs, but a's match only 10 cores.
 *
 *                       a     b     c
 *     round 1          50    30    20    allocated
 *                      10    30    20    used: b and c had slots, and wanted more
 *     round 2          10    54    36    a wants only what it has; its 40 are split 3 : 2
 *
 * Allocations are fractions and jobs are whole, so after the last round what is still free goes to
 * whoever may take surplus. What a group is owed, for preemption and reservations, is its
 * allocation of the first round. Within a round group_order.h picks the group and pie.h the
 * submitter, one job at a time.
 */
#ifndef ALLOT_NEGOTIATOR_SHARES_ROUNDS_H
#define ALLOT_NEGOTIATOR_SHARES_ROUNDS_H

#include "negotiator/shares/cycle_state.h"

/* The first allocation, which fixes what every group and submitter is owed. */
void rounds_prepare(struct cycle *cycle);
void rounds_serve(struct cycle *cycle);

#endif
