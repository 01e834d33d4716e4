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

static void set_activity(struct node *node, struct tenant *tenant, enum slot_activity activity)
{
    if (tenant->activity == activity)
        return;
    tenant->activity = activity;
    if (tenant_has_started(tenant))
        slot_touch(node, tenant->slot);
    slot_touch(node, &tenant->partition->slot);
}

void evict_kill(struct node *node, struct tenant *tenant, enum stop_cause cause)
{
    if (tenant->activity == ACTIVITY_KILLING)
        return;
    if (tenant->claim.stop_cause == STOP_NONE)
        tenant->claim.stop_cause = cause;
    set_activity(node, tenant, ACTIVITY_KILLING);
    node_act(node, ACTION_KILL, tenant);
}

void evict_vacate(struct node *node, struct tenant *tenant, enum stop_cause cause)
{
    if (tenant_is_leaving(tenant))
        return;
    if (tenant->vacate_time == 0) {
        evict_kill(node, tenant, cause);
        return;
    }
    tenant->claim.stop_cause = cause;
    tenant->kill_at = node->now + tenant->vacate_time;
    set_activity(node, tenant, ACTIVITY_VACATING);
    node_act(node, ACTION_VACATE, tenant);
    node_wake_by(node, tenant->kill_at);
}

void node_stop_job(struct node *node, struct claim *claim, bool at_once, int64_t now)
{
    node_set_time(node, now);
    if (at_once)
        evict_kill(node, tenant_of(claim), STOP_ORDERED);
    else
        evict_vacate(node, tenant_of(claim), STOP_ORDERED);
}

/* A job and its slot as policy sees them: both with what the job uses. */
struct scene {
    struct slot_view slot;
    struct ad_view job;
    struct ad_binding usage[3];
};

static void scene_fill(const struct node *node, const struct tenant *tenant, struct scene *scene)
{
    const struct ad_key *keys = node->settings->keys;
    const struct job_usage *usage = &tenant->claim.usage;

    slot_view_fill(node, tenant->slot, NULL, &scene->slot);
    scene->usage[0] = (struct ad_binding){ keys[KEY_CPUS_USAGE], value_real(usage->load) };
    scene->usage[1] = (struct ad_binding){ keys[KEY_MEMORY_USAGE], amount_value(usage->memory_mb) };
    scene->usage[2] = (struct ad_binding){ keys[KEY_DISK_USAGE], amount_value(usage->disk_kb) };
    scene->job = (struct ad_view){
        .ad = tenant->claim.job,
        .bindings = scene->usage,
        .count = tenant->measured ? ARRAY_SIZE(scene->usage) : 0,
    };
}

/* What the slot promises, in seconds. The job may settle for less. */
static int64_t promised(const struct node *node, const struct scene *scene, enum node_attr by_slot,
                        enum node_attr by_job)
{
    const struct node_settings *settings = node->settings;
    int64_t offered = 0;
    int64_t wanted = PROMISE_MAX;

    value_to_int(slot_view_eval(node, &scene->slot, by_slot, &scene->job), &offered);
    if (offered <= 0)
        return 0;
    value_to_int(
        eval_key(settings->evaluator, settings->keys[by_job], &scene->job, &scene->slot.view),
        &wanted);
    return MAX(MIN(MIN(offered, wanted), PROMISE_MAX), 0);
}

void evict_read_promises(struct node *node, struct tenant *tenant)
{
    struct scene scene;

    if (!tenant_has_started(tenant))
        return;
    scene_fill(node, tenant, &scene);
    tenant->retires_at =
        tenant->claim.started_at +
        promised(node, &scene, KEY_MAX_JOB_RETIREMENT_TIME, KEY_MAX_JOB_RETIREMENT_TIME);
    tenant->vacate_time =
        promised(node, &scene, KEY_MACHINE_MAX_VACATE_TIME, KEY_JOB_MAX_VACATE_TIME);
}

void evict_poll_policy(struct node *node)
{
    const struct node_settings *settings = node->settings;
    struct scene scene;

    vec_foreach (partition, &node->partitions) {
        bool was_owned = partition->is_owned;

        slot_view_fill(node, &partition->slot, NULL, &scene.slot);
        partition->is_owned = value_is_true(slot_view_eval(node, &scene.slot, KEY_IS_OWNER, NULL));
        if (partition->is_owned != was_owned)
            slot_touch(node, &partition->slot);
    }
    vec_foreach (tenant, &node->tenants) {
        if (!tenant_has_started(*tenant))
            continue;
        scene_fill(node, *tenant, &scene);
        (*tenant)->unwanted |=
            value_is_true(slot_view_eval(node, &scene.slot, KEY_PREEMPT, &scene.job));
    }
    node->poll_at = settings->needs_polling ? node->now + settings->polling_interval : NEVER;
}

static void review_retirement(struct node *node, struct tenant *tenant)
{
    int64_t vacate_at = drain_deadline(node, tenant);
    enum stop_cause cause = STOP_DRAINED;
    bool is_over = node->now >= tenant->retires_at;

    if ((tenant->preemptor != NULL || tenant->unwanted) && tenant->retires_at <= vacate_at) {
        vacate_at = tenant->retires_at;
        cause = tenant->preemptor != NULL ? STOP_PREEMPTED : STOP_POLICY;
    }
    if (vacate_at <= node->now) {
        evict_vacate(node, tenant, cause);
        return;
    }
    set_activity(node, tenant, vacate_at == NEVER ? ACTIVITY_BUSY : ACTIVITY_RETIRING);
    node_wake_by(node, vacate_at);
    /* The negotiator leaves a slot alone until its ad says that the retirement is over. */
    node_wake_by(node, tenant->retires_at);
    if (is_over != tenant->retirement_is_over) {
        tenant->retirement_is_over = is_over;
        slot_touch(node, tenant->slot);
    }
}

void evict_review(struct node *node, struct tenant *tenant)
{
    if (tenant->activity == ACTIVITY_BUSY || tenant->activity == ACTIVITY_RETIRING)
        review_retirement(node, tenant);
    else if (tenant->kill_at <= node->now)
        evict_kill(node, tenant, tenant->claim.stop_cause);
    else
        node_wake_by(node, tenant->kill_at);
}
