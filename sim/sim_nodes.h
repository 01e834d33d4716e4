/* sim_nodes.h - the node models in virtual time, and the jobs that run on them. Times are epoch
 * seconds. */
#ifndef ALLOT_SIM_SIM_NODES_H
#define ALLOT_SIM_SIM_NODES_H

#include "sim/sim_queue.h"
#include "sim/node_plans.h"

struct fleet;

/* Borrows all three. Evicted jobs go back to the queue. NULL if a plan cannot be built. */
struct fleet *fleet_create(const struct node_plans *plans, struct sim_queue *queue,
                           struct sim_result *result, int64_t start, struct allot_err *err);
void fleet_destroy(struct fleet *fleet); /* accepts NULL */

/* Lets all that is due up to `now` happen. */
void fleet_advance(struct fleet *fleet, int64_t now);
/* The slots as they are now. It ends the previous snapshot. */
const struct snapshot *fleet_snapshot(struct fleet *fleet);

/* Both are for a decision on the latest snapshot. False if the node refuses the job. */
bool fleet_offer(struct fleet *fleet, const struct match *match, struct sim_job job);
void fleet_drain(struct fleet *fleet, const struct drain_order *order);

struct pool_cores fleet_cores(struct fleet *fleet);

#endif
