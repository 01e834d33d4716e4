/* job_needs.h - what a cycle reads from a job's ad, once for all the jobs that are like it. */
#ifndef ALLOT_NEGOTIATOR_SHARES_JOB_NEEDS_H
#define ALLOT_NEGOTIATOR_SHARES_JOB_NEEDS_H

#include "negotiator/shares/cycle_state.h"

/* The autocluster has a reason already if its jobs are bad, hidden or paused. `name` is scratch. */
struct autocluster *autocluster_read(struct cycle *cycle, const struct request *request,
                                     struct buf *name);

/* Settles why the autocluster's jobs stay idle. Copies the subject. */
void autocluster_blame(struct cycle *cycle, struct autocluster *autocluster, struct reason reason);

#endif
