/* idle_reason.c - what `allot q` shows beside an idle job: why it waits, and until when. */
#include "allotd/services/job_service.h"
#include "allotd/services/jobs/dispatch.h"
#include "base/clock.h"
#include "pool/attr_names.h"

/* NULL unless the last cycle left the job idle. */
static const struct outcome *last_outcome(const struct jobs *jobs, const struct job *job)
{
    const struct decision *decision = manager_last_decision(jobs->manager);
    const struct outcome *outcome;

    if (decision == NULL)
        return NULL;
    outcome = decision_outcome(
        decision, queue_request_of(jobs->queue, manager_requests(jobs->manager), job), job->id);
    return outcome != NULL && outcome->queue == 0 && outcome->reason != NULL ? outcome : NULL;
}

static void print_last_outcome(const struct jobs *jobs, const struct job *job, struct buf *out)
{
    const char *refusal = ad_string(job->ad, ATTR_LAST_REJ_MATCH_REASON);
    const struct outcome *outcome = last_outcome(jobs, job);

    if (outcome == NULL)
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

void jobs_add_expected_start(const struct jobs *jobs, const struct job *job, struct ad_builder *ad)
{
    const struct outcome *outcome = job->claim == NULL ? last_outcome(jobs, job) : NULL;
    struct start_estimate start;
    struct buf text = { 0 };

    if (outcome == NULL)
        return;
    start = manager_start_estimate(jobs->manager, outcome, job->id);
    start_estimate_print(&text, &start, clock_epoch());
    ad_set_string(ad, ATTR_EXPECTED_START, buf_text(&text));
    if (start.no_basis == NULL) {
        ad_set_int(ad, ATTR_EXPECTED_START_EARLIEST, start.earliest);
        ad_set_int(ad, ATTR_EXPECTED_START_LATEST, start.latest);
    }
    buf_free(&text);
}
