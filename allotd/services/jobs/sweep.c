#include "allotd/services/jobs/sweep.h"

#include <bsd/sys/queue.h>
#include <event2/event.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/pace.h"
#include "queue/leases.h"

struct sweep {
    LIST_ENTRY(sweep) entry;
    struct pace *pace;
    struct event *rest;
    struct jobs *jobs;
    struct job_id range;
    struct job_id next;
    bool is_done;
    const struct sweeper *sweeper;
    void *context;
};

struct sweeps {
    LIST_HEAD(, sweep) running;
    struct map paces; /* by payer */
};

struct sweeps *sweeps_create(void)
{
    return xcalloc(1, sizeof(struct sweeps));
}

static void end_sweep(struct sweep *sweep, const char *failure)
{
    LIST_REMOVE(sweep, entry);
    sweep->sweeper->finish(sweep->context, failure);
    event_free(sweep->rest);
    free(sweep);
}

void sweeps_stop(struct sweeps *sweeps)
{
    struct sweep *sweep, *next;

    LIST_FOREACH_SAFE (sweep, &sweeps->running, entry, next) {
        if (evtimer_pending(sweep->rest, NULL))
            end_sweep(sweep, "the rest, since it is stopping");
    }
}

void sweeps_destroy(struct sweeps *sweeps)
{
    map_free(&sweeps->paces, free);
    free(sweeps);
}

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
    double deadline = clock_steady() + PACE_SLICE_S, began_cpu_s = clock_thread_cpu();

    if (sweep->is_done) {
        end_sweep(sweep, failure);
        return;
    }
    if (!sweep->jobs->is_stopping && pace_defers(sweep->pace, sweep->rest))
        return;
    while (!sweep->is_done && clock_steady() < deadline) {
        struct job *job = seek_within(queue, sweep->range, sweep->next);

        sweep->is_done = job == NULL || job_id_compare(job->id, sweep->range) == 0;
        if (job != NULL) {
            sweep->next = job_id_after(job->id);
            sweep->sweeper->visit(sweep->context, job);
        }
    }
    pace_charge_slice(sweep->pace, began_cpu_s);
    queue_commit(queue, sweep_on, sweep);
}

static void on_rested(evutil_socket_t fd, short what, void *sweep)
{
    (void)fd;
    (void)what;
    sweep_on(sweep, NULL);
}

void sweep_start(struct jobs *jobs, const char *payer, struct job_id range,
                 const struct sweeper *sweeper, void *context)
{
    struct map_entry *pace = map_entry(&jobs->sweeps->paces, payer);
    struct sweep *sweep = xmalloc(sizeof(*sweep));

    if (pace->value == NULL)
        pace->value = xcalloc(1, sizeof(struct pace));
    *sweep = (struct sweep){
        .pace = pace->value,
        .rest = must_alloc(evtimer_new(server_events(jobs->server), on_rested, sweep)),
        .jobs = jobs,
        .range = range,
        .next = range,
        .sweeper = sweeper,
        .context = context,
    };
    LIST_INSERT_HEAD(&jobs->sweeps->running, sweep, entry);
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
