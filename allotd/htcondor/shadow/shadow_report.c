#include "allotd/htcondor/shadow/shadow_report.h"

static bool is_shadowed(const struct findings *findings, uint32_t queue)
{
    return queue > 0 && queue <= findings->queue_count;
}

static void note_failure(struct buf *failures, const char *what, const struct inventory *inventory)
{
    if (inventory->failure != NULL)
        buf_printf(failures, "%s %s: %s\n", what, inventory->name, inventory->failure);
}

static void add_reading(struct ad_builder *ad, const struct findings *findings)
{
    struct buf failures = { 0 };
    int64_t jobs = 0;

    for (size_t i = 0; i < findings->queue_count; i++) {
        jobs += (int64_t)findings->queues[i].ads.count;
        note_failure(&failures, "the schedd", &findings->queues[i]);
    }
    note_failure(&failures, "the negotiator", &findings->priorities);
    ad_set_int(ad, "Schedds", (int64_t)findings->queue_count);
    ad_set_int(ad, "IdleJobs", jobs);
    ad_set_real(ad, "ReadSeconds", findings->seconds);
    ad_set_string(ad, "Unread", buf_text(&failures));
    buf_free(&failures);
}

/* HTCondor's own last cycle, if its negotiator has told of one. */
static void add_comparison(struct ad_builder *ad, const struct findings *findings)
{
    const advec *negotiators = &findings->negotiators.ads;

    if (negotiators->count == 0 || !ad_has(negotiators->items[0], "LastNegotiationCycleMatches0"))
        return;
    ad_set_real(ad, "HTCondorCycleSeconds",
                ad_real(negotiators->items[0], "LastNegotiationCycleDuration0", 0));
    ad_set_int(ad, "HTCondorMatches",
               ad_int(negotiators->items[0], "LastNegotiationCycleMatches0", 0));
}

static const struct ad *pool_ad(const struct htcondor *htcondor, const struct findings *findings,
                                const struct decision *decision)
{
    struct ad_builder *ad = ad_begin(htcondor->store);
    int64_t matches = 0, evictions = 0;
    double cores = 0;

    vec_foreach (match, &decision->matches) {
        if (is_shadowed(findings, match->queue)) {
            matches++;
            evictions += (int64_t)match->victim_count;
            cores += match->cores;
        }
    }
    ad_set_string(ad, "MyType", "ShadowPool");
    ad_set_string(ad, "Name",
                  config_string(server_config(htcondor->server), "HTCONDOR_SHADOW_POOL"));
    ad_set_int(ad, "Time", decision->now);
    ad_set_int(ad, "Slots", (int64_t)decision->slot_count);
    ad_set_real(ad, "Cpus", decision->pool_cores);
    ad_set_int(ad, "Matches", matches);
    ad_set_real(ad, "MatchedCpus", cores);
    ad_set_int(ad, "Evictions", evictions);
    ad_set_int(ad, "HeldSlots", (int64_t)decision->reservations.count);
    ad_set_real(ad, "CycleSeconds", manager_counters(htcondor->manager).last_seconds);
    add_reading(ad, findings);
    add_comparison(ad, findings);
    return ad_finish(ad);
}

struct tally {
    int64_t matches;
    const struct reason *reason; /* of its first job that waits */
};

static const struct ad *submitter_ad(struct ad_store *store, const struct decision *decision,
                                     size_t index, const struct tally *tally)
{
    const struct submitter_figures *submitter = &decision->submitters.items[index];
    struct ad_builder *ad = ad_begin(store);
    struct buf reason = { 0 };

    if (tally->reason != NULL)
        reason_print(&reason, tally->reason);
    ad_set_string(ad, "MyType", "ShadowSubmitter");
    ad_set_string(ad, "Name", submitter->name);
    ad_set_string(ad, "AccountingGroup", decision->groups.items[submitter->group].name);
    ad_set_real(ad, "Priority", submitter->priority);
    ad_set_real(ad, "RunningWeight", submitter->used.weight - submitter->matched);
    ad_set_int(ad, "IdleJobs", (int64_t)submitter->idle_jobs + tally->matches);
    ad_set_int(ad, "Matches", tally->matches);
    ad_set_real(ad, "MatchedWeight", submitter->matched);
    ad_set_string(ad, "Reason", buf_text(&reason));
    buf_free(&reason);
    return ad_finish(ad);
}

void shadow_summarize(const struct htcondor *htcondor, const struct findings *findings,
                      const struct decision *decision, advec *ads)
{
    struct tally *tallies = xcalloc(decision->submitters.count + 1, sizeof(*tallies));

    vec_foreach (outcome, &decision->outcomes) {
        if (outcome->submitter != NO_SUBMITTER) {
            struct tally *tally = &tallies[outcome->submitter];

            tally->matches += outcome->matched;
            tally->reason = tally->reason != NULL ? tally->reason : outcome->reason;
        }
    }
    vec_push(ads, pool_ad(htcondor, findings, decision));
    for (size_t i = 0; i < decision->submitters.count; i++)
        vec_push(ads, submitter_ad(htcondor->store, decision, i, &tallies[i]));
    free(tallies);
}

void shadow_list_matches(struct ad_store *store, const struct findings *findings,
                         const struct decision *decision, advec *ads)
{
    vec_foreach (match, &decision->matches) {
        struct ad_builder *ad;

        if (!is_shadowed(findings, match->queue))
            continue;
        ad = ad_begin(store);
        ad_set_string(ad, "MyType", "ShadowMatch");
        ad_set_string(ad, "ScheddName", findings->queues[match->queue - 1].name);
        ad_set_int(ad, "ClusterId", match->job.cluster);
        ad_set_int(ad, "ProcId", match->job.proc);
        ad_set_string(ad, "Slot", match->slot_name);
        ad_set_string(ad, "Submitter", match->submitter);
        ad_set_real(ad, "Weight", match->weight);
        ad_set_int(ad, "Evictions", (int64_t)match->victim_count);
        vec_push(ads, ad_finish(ad));
    }
}
