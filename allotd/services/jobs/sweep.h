/* sweep.h - visits jobs a slice at a time, with a commit after each, so that nobody else waits. */
#ifndef ALLOT_ALLOTD_SERVICES_JOBS_SWEEP_H
#define ALLOT_ALLOTD_SERVICES_JOBS_SWEEP_H

#include "allotd/services/jobs/jobs.h"
#include "queue/lifecycle.h"

struct sweeper {
    /* It may change the job, or end it. */
    void (*visit)(void *context, struct job *job);
    /* Once, and never before sweep_start() returns. NULL if all is done and on disk. */
    batch_done *finish;
};

struct sweeps *sweeps_create(void);
/* Those that are resting fail. Before the queue's last commit. */
void sweeps_stop(struct sweeps *sweeps);
void sweeps_destroy(struct sweeps *sweeps);

/*
 * `range` is a job, a cluster, or with cluster 0 the whole queue. All sweeps of one `payer` keep
 * one pace. Borrows the sweeper.
 */
void sweep_start(struct jobs *jobs, const char *payer, struct job_id range,
                 const struct sweeper *sweeper, void *context);
/* The first job in the range from `from` on, or NULL. */
struct job *seek_within(const struct queue *queue, struct job_id range, struct job_id from);

/* Holds, releases or removes the job, and tells its node. False if its status does not allow it. */
bool jobs_apply(struct jobs *jobs, struct job *job, const struct policy_verdict *verdict);

#endif
