#include "allotd/services/jobs/periodic.h"

#include <event2/event.h>

#include "allotd/services/jobs/sweep.h"
#include "base/log.h"

struct periodic {
    struct jobs *jobs;
    struct event *timer;
    bool is_sweeping;
    bool has_changed_jobs;
};

static void judge(void *context, struct job *job)
{
    static const char *const outcomes[POLICY_ACTION_COUNT] = {
        [POLICY_REMOVE] = "removed",
        [POLICY_HOLD] = "held",
        [POLICY_RELEASE] = "released",
    };
    struct periodic *periodic = context;
    struct jobs *jobs = periodic->jobs;
    struct policy_verdict verdict;

    if (jobs->is_stopping || !job_periodic_verdict(jobs->queue, job, jobs_now(jobs), &verdict))
        return;
    log_info("job " JOB_ID_FORMAT " is %s: %s", JOB_ID_ARGS(job->id), outcomes[verdict.action],
             verdict.reason);
    periodic->has_changed_jobs |= jobs_apply(jobs, job, &verdict);
    free(verdict.reason);
}

static void finish(void *context, const char *failure)
{
    struct periodic *periodic = context;

    (void)failure;
    if (periodic->has_changed_jobs)
        manager_trigger(periodic->jobs->manager);
    periodic->has_changed_jobs = false;
    periodic->is_sweeping = false;
    periodic_schedule(periodic);
}

static void on_timer(evutil_socket_t fd, short what, void *context)
{
    static const struct sweeper sweeper = { judge, finish };
    struct periodic *periodic = context;

    (void)fd;
    (void)what;
    periodic->is_sweeping = true;
    sweep_start(periodic->jobs, (struct job_id){ 0 }, &sweeper, periodic);
}

void periodic_schedule(struct periodic *periodic)
{
    int64_t interval_s =
        config_int(server_config(periodic->jobs->server), KNOB_PERIODIC_EXPR_INTERVAL);

    evtimer_del(periodic->timer);
    if (interval_s > 0 && !periodic->is_sweeping)
        evtimer_add(periodic->timer, &(struct timeval){ .tv_sec = (time_t)interval_s });
}

struct periodic *periodic_create(struct jobs *jobs)
{
    struct periodic *periodic = xcalloc(1, sizeof(*periodic));

    periodic->jobs = jobs;
    periodic->timer = must_alloc(evtimer_new(server_events(jobs->server), on_timer, periodic));
    periodic_schedule(periodic);
    return periodic;
}

void periodic_destroy(struct periodic *periodic)
{
    event_free(periodic->timer);
    free(periodic);
}
