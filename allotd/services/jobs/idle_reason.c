/* idle_reason.c - the few words that `allot q` shows beside an idle job. */
#include "allotd/services/job_service.h"
#include "allotd/services/jobs/dispatch.h"
#include "pool/attr_names.h"

static void print_last_outcome(const struct jobs *jobs, const struct job *job, struct buf *out)
{
    const struct decision *decision = manager_last_decision(jobs->manager);
    const char *refusal = ad_string(job->ad, ATTR_LAST_REJ_MATCH_REASON);
    const struct outcome *outcome;

    if (decision == NULL)
        return;
    outcome = decision_outcome(
        decision, queue_request_of(jobs->queue, manager_requests(jobs->manager), job), job->id);
    if (outcome == NULL || outcome->queue != 0 || outcome->reason == NULL)
        return;
    if (outcome->reason->kind == REASON_BACK_OFF && refusal != NULL)
        buf_printf(out, "did not get %s", refusal);
    else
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
    else if (lease->state == LEASE_RECORDING && dispatcher_is_stalled(jobs->dispatcher))
        buf_puts(out, "allotd cannot write to its disk");
    else if (!leases_node_has_listed(jobs->leases, claim->node))
        buf_printf(out, "waiting to hear from %s", claim->node);
    else if (claim->has_started)
        buf_printf(out, "stopping on %s", claim->node);
    else if (claim->match->victim_count > 0)
        buf_printf(out, "waiting for jobs to leave %s", claim->node);
    else
        buf_printf(out, "starting on %s", claim->node);
}
