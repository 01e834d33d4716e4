#include "allotd/services/jobs/periodic.h"

#include <event2/event.h>

#include "allotd/services/jobs/sweep.h"
#include "base/log.h"
#include "base/map.h"
#include "pool/attr_names.h"

/* In the evaluator's steps, for one owner's jobs in one sweep. */
enum {
    STEPS_ALLOWED = 500000,
    STEPS_ALLOWED_PER_JOB = 2000,
};

/*
 * An owner who overdraws is left out of the rest of the sweep. A second sweep, which may take as
 * long as it likes, then judges all jobs of such owners.
 */
struct periodic {
    struct jobs *jobs;
    struct event *timer;
    bool is_sweeping;
    bool has_changed_jobs;
    struct map accounts;      /* in this sweep: an owner to its struct eval_account */
    struct map costly_owners; /* those of the second sweep, while it runs */
};

static void judge(struct periodic *periodic, struct job *job, struct eval_account *account)
{
    static const char *const outcomes[POLICY_ACTION_COUNT] = {
        [POLICY_REMOVE] = "removed",
        [POLICY_HOLD] = "held",
        [POLICY_RELEASE] = "released",
    };
    struct jobs *jobs = periodic->jobs;
    struct policy_verdict verdict;

    if (jobs->is_stopping ||
        !job_periodic_verdict(jobs->queue, job, jobs_now(jobs), account, &verdict))
        return;
    log_info("job " JOB_ID_FORMAT " is %s: %s", JOB_ID_ARGS(job->id), outcomes[verdict.action],
             verdict.reason);
    periodic->has_changed_jobs |= jobs_apply(jobs, job, &verdict);
    free(verdict.reason);
}

static void visit_within_account(void *context, struct job *job)
{
    struct periodic *periodic = context;
    struct map_entry *entry = map_entry(&periodic->accounts, ad_text(job->ad, ATTR_OWNER));
    struct eval_account *account;
    const struct ad *ad;

    if (entry->value == NULL)
        entry->value =
            xmemdup(&(struct eval_account){ .steps_left = STEPS_ALLOWED }, sizeof(*account));
    account = entry->value;
    if (account->steps_left < 0)
        return;
    *account = (struct eval_account){ .steps_left = account->steps_left + STEPS_ALLOWED_PER_JOB };
    ad = ad_keep(job->ad);
    judge(periodic, job, account);
    if (account->steps_left < 0)
        jobs_log_cost(periodic->jobs, "the periodic expressions", "are evaluated less often", ad,
                      account->costliest);
    ad_release(ad);
}

static void visit_if_costly(void *context, struct job *job)
{
    struct periodic *periodic = context;

    if (map_has(&periodic->costly_owners, ad_text(job->ad, ATTR_OWNER)))
        judge(periodic, job, NULL);
}

static void announce_changes(struct periodic *periodic)
{
    if (periodic->has_changed_jobs)
        manager_trigger(periodic->jobs->manager);
    periodic->has_changed_jobs = false;
}

static void finish_costly(void *context, const char *failure)
{
    struct periodic *periodic = context;

    (void)failure;
    map_free(&periodic->costly_owners, NULL);
    announce_changes(periodic);
}

static void sweep_costly_owners(struct periodic *periodic)
{
    static const struct sweeper sweeper = { visit_if_costly, finish_costly };

    map_foreach (entry, &periodic->accounts) {
        if (((struct eval_account *)entry->value)->steps_left < 0)
            map_entry(&periodic->costly_owners, entry->key);
    }
    if (map_count(&periodic->costly_owners) > 0)
        sweep_start(periodic->jobs, "costly periodic expressions", (struct job_id){ 0 }, &sweeper,
                    periodic);
}

static void finish(void *context, const char *failure)
{
    struct periodic *periodic = context;

    (void)failure;
    if (map_count(&periodic->costly_owners) == 0 && !periodic->jobs->is_stopping)
        sweep_costly_owners(periodic);
    map_free(&periodic->accounts, free);
    announce_changes(periodic);
    periodic->is_sweeping = false;
    periodic_schedule(periodic);
}

static void on_timer(evutil_socket_t fd, short what, void *context)
{
    static const struct sweeper sweeper = { visit_within_account, finish };
    struct periodic *periodic = context;

    (void)fd;
    (void)what;
    periodic->is_sweeping = true;
    sweep_start(periodic->jobs, "periodic expressions", (struct job_id){ 0 }, &sweeper, periodic);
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
