/* idle_reason.c - the few words that `allot q` shows beside an idle job. */
#include "allotd/services/job_service.h"
#include "allotd/services/jobs/leases.h"

/* The queue is the first party to give requests, and gives them in order. */
static int compare_outcome(const void *key, const void *item)
{
    const struct job_id *id = key;
    const struct outcome *outcome = item;
    struct job_id last = { outcome->first.cluster,
                           outcome->first.proc + (int32_t)outcome->count - 1 };

    if (outcome->queue != 0 || job_id_compare(*id, outcome->first) < 0)
        return -1;
    return job_id_compare(*id, last) > 0;
}

static void print_last_outcome(const struct jobs *jobs, const struct job *job, struct buf *out)
{
    const struct decision *decision = manager_last_decision(jobs->manager);
    const struct outcome *outcome;

    if (decision == NULL || decision->outcomes.count == 0)
        return;
    outcome = bsearch(&job->id, decision->outcomes.items, decision->outcomes.count,
                      sizeof(*outcome), compare_outcome);
    if (outcome != NULL && outcome->reason != NULL)
        reason_print(out, outcome->reason);
}

void jobs_idle_reason(const struct jobs *jobs, const struct job *job, struct buf *out)
{
    const struct claim *claim = job->claim;
    const struct lease *lease = claim != NULL ? lease_find(jobs->leases, claim->name) : NULL;
    const char *delay = manager_delay(jobs->manager);

    if (lease == NULL && delay != NULL)
        buf_puts(out, delay);
    else if (lease == NULL)
        print_last_outcome(jobs, job, out);
    else if (lease->state == LEASE_RESTING)
        buf_printf(out, "did not get %s", lease->refusal);
    else if (lease->node->link == NULL)
        buf_printf(out, "waiting to hear from %s", claim->node);
    else if (claim->has_started)
        buf_printf(out, "stopping on %s", claim->node);
    else if (claim->match->victim_count > 0)
        buf_printf(out, "waiting for jobs to leave %s", claim->node);
    else
        buf_printf(out, "starting on %s", claim->node);
}
