#include "allotd/services/jobs/sweep.h"

#include "base/clock.h"
#include "queue/leases.h"

#define SLICE_S 0.005

struct sweep {
    struct jobs *jobs;
    struct job_id range;
    struct job_id next;
    bool is_done;
    const struct sweeper *sweeper;
    void *context;
};

struct job *seek_within(const struct queue *queue, struct job_id range, struct job_id from)
{
    struct job *job = queue_seek(queue, from);

    if (job == NULL || range.cluster == 0)
        return job;
    if (job->id.cluster != range.cluster || (range.proc != ALL_PROCS && job->id.proc != range.proc))
        return NULL;
    return job;
}

/* The first commit that succeeds has also written all before it, so only the last one counts. */
static void sweep_on(void *context, const char *failure)
{
    struct sweep *sweep = context;
    struct queue *queue = sweep->jobs->queue;
    double deadline = clock_steady() + SLICE_S;

    if (sweep->is_done) {
        sweep->sweeper->finish(sweep->context, failure);
        free(sweep);
        return;
    }
    while (!sweep->is_done && clock_steady() < deadline) {
        struct job *job = seek_within(queue, sweep->range, sweep->next);

        sweep->is_done = job == NULL;
        if (job != NULL) {
            sweep->next = job_id_after(job->id);
            sweep->sweeper->visit(sweep->context, job);
        }
    }
    queue_commit(queue, sweep_on, sweep);
}

void sweep_start(struct jobs *jobs, struct job_id range, const struct sweeper *sweeper,
                 void *context)
{
    struct sweep *sweep = xmalloc(sizeof(*sweep));

    *sweep = (struct sweep){
        .jobs = jobs, .range = range, .next = range, .sweeper = sweeper, .context = context
    };
    sweep_on(sweep, NULL);
}

bool jobs_apply(struct jobs *jobs, struct job *job, const struct policy_verdict *verdict)
{
    struct lease *lease = job->claim != NULL ? lease_find(jobs->leases, job->claim->name) : NULL;
    struct hold_reason hold = { verdict->reason, verdict->code, verdict->subcode };
    int64_t now = jobs_now(jobs);
    bool is_changed;

    if (verdict->action == POLICY_RELEASE)
        return job_release(jobs->queue, job, verdict->reason, now);
    if (verdict->action == POLICY_HOLD)
        is_changed = job_hold(jobs->queue, job, &hold, now);
    else
        is_changed = job_remove(jobs->queue, job, verdict->reason, now);
    if (is_changed && lease != NULL)
        lease_cancel(lease);
    return is_changed;
}
