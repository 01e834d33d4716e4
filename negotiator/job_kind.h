/* job_kind.h - what a cycle reads from a job's ad, once for all the jobs that are like it. */
#ifndef ALLOT_NEGOTIATOR_JOB_KIND_H
#define ALLOT_NEGOTIATOR_JOB_KIND_H

#include "negotiator/state.h"

/* The kind has a reason already if its jobs are bad, hidden or paused. `name` is scratch. */
struct job_kind *job_kind_read(struct cycle *cycle, const struct request *request,
                               struct buf *name);

/* Settles why the kind's jobs stay idle. Copies the subject. */
void job_kind_blame(struct cycle *cycle, struct job_kind *kind, struct reason reason);

#endif
