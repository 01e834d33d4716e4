#include "allotd/htcondor/shadow/shadow_report.h"

#include "pool/attr_names.h"

static bool is_shadowed(const struct pool_state *state, uint32_t queue)
{
    return queue > 0 && queue <= state->queue_count;
}

static void note_failure(struct buf *failures, const char *what, const struct daemon_answer *answer)
{
    if (answer->failure != NULL)
        buf_printf(failures, "%s %s: %s\n", what, answer->name, answer->failure);
}

static void add_reading(struct ad_builder *ad, const struct pool_state *state)
{
    struct buf failures = { 0 };
    int64_t jobs = 0;

    for (size_t i = 0; i < state->queue_count; i++) {
        jobs += (int64_t)state->queues[i].ads.count;
        note_failure(&failures, "the schedd", &state->queues[i]);
    }
    note_failure(&failures, "the negotiator", &state->priorities);
    ad_set_int(ad, ATTR_SCHEDDS, (int64_t)state->queue_count);
    ad_set_int(ad, ATTR_IDLE_JOBS, jobs);
    ad_set_real(ad, ATTR_READ_SECONDS, state->seconds);
    ad_set_string(ad, ATTR_UNREAD, buf_text(&failures));
    buf_free(&failures);
}

/* HTCondor's own last cycle, if its negotiator has told of one. */
static void add_comparison(struct ad_builder *ad, const struct pool_state *state)
{
    const advec *negotiators = &state->negotiators.ads;

    if (negotiators->count == 0 ||
        !ad_has(negotiators->items[0], ATTR_LAST_NEGOTIATION_CYCLE_MATCHES_0))
        return;
    ad_set_real(ad, ATTR_HTCONDOR_CYCLE_SECONDS,
                ad_real(negotiators->items[0], ATTR_LAST_NEGOTIATION_CYCLE_DURATION_0, 0));
    ad_set_int(ad, ATTR_HTCONDOR_MATCHES,
               ad_int(negotiators->items[0], ATTR_LAST_NEGOTIATION_CYCLE_MATCHES_0, 0));
}

static const struct ad *pool_ad(const struct htcondor *htcondor, const struct pool_state *state,
                                const struct decision *decision)
{
    struct ad_builder *ad = ad_begin(htcondor->store);
    int64_t matches = 0, evictions = 0;
    double cores = 0;

    vec_foreach (match, &decision->matches) {
        if (is_shadowed(state, match->queue)) {
            matches++;
            evictions += (int64_t)match->victim_count;
            cores += match->cores;
        }
    }
    ad_set_string(ad, ATTR_MY_TYPE, "ShadowPool");
    ad_set_string(ad, ATTR_NAME,
                  config_string(server_config(htcondor->server), KNOB_HTCONDOR_SHADOW_POOL));
    ad_set_int(ad, ATTR_TIME, decision->now);
    ad_set_int(ad, ATTR_SLOTS, (int64_t)decision->slot_count);
    ad_set_real(ad, ATTR_CPUS, decision->pool_cores);
    ad_set_int(ad, ATTR_MATCHES, matches);
    ad_set_real(ad, ATTR_MATCHED_CPUS, cores);
    ad_set_int(ad, ATTR_EVICTIONS, evictions);
    ad_set_int(ad, ATTR_HELD_SLOTS, (int64_t)decision->reservations.count);
    ad_set_real(ad, ATTR_CYCLE_SECONDS, manager_counters(htcondor->manager).last_seconds);
    add_reading(ad, state);
    add_comparison(ad, state);
    return ad_finish(ad);
}

struct submitter_tally {
    int64_t matches;
    const struct reason *reason; /* of its first job that waits */
};

static const struct ad *submitter_ad(struct ad_store *store, const struct decision *decision,
                                     size_t index, const struct submitter_tally *tally)
{
    const struct submitter_figures *submitter = &decision->submitters.items[index];
    struct ad_builder *ad = ad_begin(store);
    struct buf reason = { 0 };

    if (tally->reason != NULL)
        reason_print(&reason, tally->reason);
    ad_set_string(ad, ATTR_MY_TYPE, "ShadowSubmitter");
    ad_set_string(ad, ATTR_NAME, submitter->name);
    ad_set_string(ad, ATTR_ACCOUNTING_GROUP, decision->groups.items[submitter->group].name);
    ad_set_real(ad, ATTR_PRIORITY, submitter->priority);
    ad_set_real(ad, ATTR_RUNNING_WEIGHT, submitter->used.weight - submitter->matched);
    ad_set_int(ad, ATTR_IDLE_JOBS, (int64_t)submitter->idle_jobs + tally->matches);
    ad_set_int(ad, ATTR_MATCHES, tally->matches);
    ad_set_real(ad, ATTR_MATCHED_WEIGHT, submitter->matched);
    ad_set_string(ad, ATTR_REASON, buf_text(&reason));
    buf_free(&reason);
    return ad_finish(ad);
}

void shadow_summarize(const struct htcondor *htcondor, const struct pool_state *state,
                      const struct decision *decision, advec *ads)
{
    struct submitter_tally *tallies = xcalloc(decision->submitters.count + 1, sizeof(*tallies));

    vec_foreach (outcome, &decision->outcomes) {
        if (outcome->submitter != NO_SUBMITTER) {
            struct submitter_tally *tally = &tallies[outcome->submitter];

            tally->matches += (int64_t)outcome->matched;
            tally->reason = tally->reason != NULL ? tally->reason : outcome->reason;
        }
    }
    vec_push(ads, pool_ad(htcondor, state, decision));
    for (size_t i = 0; i < decision->submitters.count; i++)
        vec_push(ads, submitter_ad(htcondor->store, decision, i, &tallies[i]));
    free(tallies);
}

void shadow_list_matches(struct ad_store *store, const struct pool_state *state,
                         const struct decision *decision, advec *ads)
{
    vec_foreach (match, &decision->matches) {
        struct ad_builder *ad;

        if (!is_shadowed(state, match->queue))
            continue;
        ad = ad_begin(store);
        ad_set_string(ad, ATTR_MY_TYPE, "ShadowMatch");
        ad_set_string(ad, ATTR_SCHEDD_NAME, state->queues[match->queue - 1].name);
        ad_set_int(ad, ATTR_CLUSTER_ID, match->job.cluster);
        ad_set_int(ad, ATTR_PROC_ID, match->job.proc);
        ad_set_string(ad, ATTR_SLOT, match->slot_name);
        ad_set_string(ad, ATTR_SUBMITTER, match->submitter);
        ad_set_real(ad, ATTR_WEIGHT, match->weight);
        ad_set_int(ad, ATTR_EVICTIONS, (int64_t)match->victim_count);
        vec_push(ads, ad_finish(ad));
    }
}
