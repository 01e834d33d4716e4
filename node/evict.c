/*
 * evict.c - how a job is made to leave: it retires, is asked to vacate, and is killed.
 *
 * HTCondor asks a job to vacate early, so that it is gone when its retirement ends. Here the job is
 * left alone for all of the time that it was promised, and the time to vacate comes on top.
 */
#include <sys/param.h>

#include "node/model.h"

/* Longer promises than this mean for ever, and would overflow. */
static const int64_t PROMISE_MAX = INT32_MAX;

const char *stop_cause_text(enum stop_cause cause)
{
    static const char *const texts[] = {
        [STOP_NONE] = "it ended by itself",
        [STOP_ORDERED] = "it was told to stop",
        [STOP_PREEMPTED] = "another job preempted it",
        [STOP_POLICY] = "the node's PREEMPT expression came true",
        [STOP_DRAINED] = "the node is draining",
        [STOP_LIFETIME] = "the node reached the end of its lifetime",
        [STOP_OVERLOAD] = "it ran on oversubscribed cores, and the node stayed overloaded",
        [STOP_OVER_MEMORY] = "it used more memory than it asked for",
        [STOP_OVER_DISK] = "it used more disk than it asked for",
    };

    return texts[cause];
}

static void set_activity(struct node *node, struct claim_state *claim_state,
                         enum slot_activity activity)
{
    if (claim_state->activity == activity)
        return;
    claim_state->activity = activity;
    if (claim_has_started(claim_state))
        slot_touch(node, claim_state->slot);
    slot_touch(node, &claim_state->partition->slot);
}

void evict_kill(struct node *node, struct claim_state *claim_state, enum stop_cause cause)
{
    if (claim_state->activity == ACTIVITY_KILLING)
        return;
    if (claim_state->claim.stop_cause == STOP_NONE)
        claim_state->claim.stop_cause = cause;
    set_activity(node, claim_state, ACTIVITY_KILLING);
    node_act(node, ACTION_KILL, claim_state);
}

void evict_vacate(struct node *node, struct claim_state *claim_state, enum stop_cause cause)
{
    if (claim_is_leaving(claim_state))
        return;
    if (claim_state->vacate_time == 0) {
        evict_kill(node, claim_state, cause);
        return;
    }
    claim_state->claim.stop_cause = cause;
    claim_state->kill_at = node->now + claim_state->vacate_time;
    set_activity(node, claim_state, ACTIVITY_VACATING);
    node_act(node, ACTION_VACATE, claim_state);
    node_wake_by(node, claim_state->kill_at);
}

void node_stop_job(struct node *node, struct node_claim *claim, bool at_once, int64_t now)
{
    node_set_time(node, now);
    if (at_once)
        evict_kill(node, claim_state_of(claim), STOP_ORDERED);
    else
        evict_vacate(node, claim_state_of(claim), STOP_ORDERED);
}

/* A job and its slot as policy sees them: both with what the job uses. */
struct policy_views {
    struct slot_view slot;
    struct ad_view job;
    struct ad_binding usage[5];
};

static void scene_fill(struct node *node, const struct claim_state *claim_state,
                       struct policy_views *views)
{
    const struct ad_key *keys = node->settings->keys;
    const struct job_usage *usage = &claim_state->claim.usage;

    slot_view_fill_whole(node, claim_state->slot, NULL, &views->slot);
    views->usage[0] = (struct ad_binding){ keys[KEY_CPUS_USAGE], value_real(usage->load) };
    views->usage[1] = (struct ad_binding){ keys[KEY_MEMORY_USAGE], amount_value(usage->memory_mb) };
    views->usage[2] = (struct ad_binding){ keys[KEY_DISK_USAGE], amount_value(usage->disk_kb) };
    views->usage[3] =
        (struct ad_binding){ keys[KEY_IMAGE_SIZE], amount_value(usage->memory_mb * 1024) };
    views->usage[4] = (struct ad_binding){ keys[KEY_RESIDENT_SET_SIZE], views->usage[3].value };
    views->job = (struct ad_view){
        .ad = claim_state->claim.job,
        .bindings = views->usage,
        .count = claim_state->measured ? ARRAY_SIZE(views->usage) : 0,
    };
}

/* What the slot promises, in seconds. The job may settle for less. */
static int64_t promised(const struct node *node, const struct policy_views *views,
                        enum node_attr by_slot, enum node_attr by_job)
{
    const struct node_settings *settings = node->settings;
    int64_t offered = 0;
    int64_t wanted = PROMISE_MAX;

    value_to_int(slot_view_eval(node, &views->slot, by_slot, &views->job), &offered);
    if (offered <= 0)
        return 0;
    value_to_int(
        eval_key(settings->evaluator, settings->keys[by_job], &views->job, &views->slot.view),
        &wanted);
    return MAX(MIN(MIN(offered, wanted), PROMISE_MAX), 0);
}

void evict_read_promises(struct node *node, struct claim_state *claim_state)
{
    struct policy_views views;

    if (!claim_has_started(claim_state))
        return;
    scene_fill(node, claim_state, &views);
    claim_state->retires_at =
        claim_state->claim.started_at +
        promised(node, &views, KEY_MAX_JOB_RETIREMENT_TIME, KEY_MAX_JOB_RETIREMENT_TIME);
    claim_state->vacate_time =
        promised(node, &views, KEY_MACHINE_MAX_VACATE_TIME, KEY_JOB_MAX_VACATE_TIME);
}

void evict_poll_policy(struct node *node)
{
    const struct node_settings *settings = node->settings;
    struct policy_views views;

    vec_foreach (partition, &node->partitions) {
        bool was_owned = partition->is_owned;

        slot_view_fill_whole(node, &partition->slot, NULL, &views.slot);
        partition->is_owned = value_is_true(slot_view_eval(node, &views.slot, KEY_IS_OWNER, NULL));
        if (partition->is_owned != was_owned)
            slot_touch(node, &partition->slot);
    }
    vec_foreach (claim_state, &node->claims) {
        if (!claim_has_started(*claim_state))
            continue;
        scene_fill(node, *claim_state, &views);
        (*claim_state)->unwanted |=
            value_is_true(slot_view_eval(node, &views.slot, KEY_PREEMPT, &views.job));
    }
    node->poll_at = settings->needs_polling ? node->now + settings->polling_interval : NEVER;
}

static void review_retirement(struct node *node, struct claim_state *claim_state)
{
    int64_t vacate_at = drain_deadline(node, claim_state);
    enum stop_cause cause = STOP_DRAINED;
    bool is_over = node->now >= claim_state->retires_at;

    if ((claim_state->preemptor != NULL || claim_state->unwanted) &&
        claim_state->retires_at <= vacate_at) {
        vacate_at = claim_state->retires_at;
        cause = claim_state->preemptor != NULL ? STOP_PREEMPTED : STOP_POLICY;
    }
    if (vacate_at <= node->now) {
        evict_vacate(node, claim_state, cause);
        return;
    }
    set_activity(node, claim_state, vacate_at == NEVER ? ACTIVITY_BUSY : ACTIVITY_RETIRING);
    node_wake_by(node, vacate_at);
    /* The negotiator leaves a slot alone until its ad says that the retirement is over. */
    node_wake_by(node, claim_state->retires_at);
    if (is_over != claim_state->retirement_is_over) {
        claim_state->retirement_is_over = is_over;
        slot_touch(node, claim_state->slot);
    }
}

void evict_review(struct node *node, struct claim_state *claim_state)
{
    if (claim_state->activity == ACTIVITY_BUSY || claim_state->activity == ACTIVITY_RETIRING)
        review_retirement(node, claim_state);
    else if (claim_state->kill_at <= node->now)
        evict_kill(node, claim_state, claim_state->claim.stop_cause);
    else
        node_wake_by(node, claim_state->kill_at);
}
