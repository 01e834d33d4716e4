/* claim.c - offers judged, jobs started, and their resources taken back. */
#include <stdio.h>

#include "node/model.h"

/* What the claim takes out of its partition's books. */
static struct amounts booked_amounts(const struct claim *claim)
{
    struct amounts amounts = claim->amounts;

    if (claim->oversubscribed)
        amounts.of[RESOURCE_CPUS] = 0;
    return amounts;
}

/* Adds to `room` what the offer's victims would leave. */
static int add_victims_room(const struct partition *partition, const struct job_offer *offer,
                            struct amounts *room, struct allot_err *err)
{
    for (size_t i = 0; i < offer->victim_count; i++) {
        const struct tenant *victim = tenant_of(offer->victims[i]);
        struct amounts freed = booked_amounts(&victim->claim);
        bool is_repeat = false;

        for (size_t earlier = 0; earlier < i; earlier++)
            is_repeat |= offer->victims[earlier] == offer->victims[i];
        if (victim->partition != partition || !tenant_has_started(victim))
            return err_set(err, "job %s does not run in %s", victim->job_id, partition->slot.name);
        if (victim->preemptor != NULL || is_repeat)
            return err_set(err, "job %s is already being preempted", victim->job_id);
        amounts_add(room, &freed);
    }
    return 0;
}

static int check_fit(const struct node *node, const struct amounts *wanted,
                     const struct amounts *room, struct allot_err *err)
{
    for (size_t i = 0; i < node->resources->count; i++) {
        if (wanted->of[i] > room->of[i])
            return err_set(err, "the job needs %.15g %s, and %.15g are free", wanted->of[i],
                           node->resources->items[i].name.text, room->of[i]);
    }
    return 0;
}

static int explain_refusal(const struct node *node, const struct slot_view *slot,
                           const struct ad_view *job, struct allot_err *err)
{
    if (node_is_draining(node))
        return err_set(err, "the node is draining");
    if (!value_is_true(slot_view_eval(node, slot, KEY_START, job)))
        return err_set(err, "START is not true for the job");
    return err_set(err, "the slot's Requirements are not true for the job");
}

/* Fills in what the claim would take and how the slot regards it, or says why it cannot be. */
static int judge(struct node *node, const struct job_offer *offer, struct tenant *tenant,
                 struct allot_err *err)
{
    const struct partition *partition = tenant->partition;
    struct amounts room = partition_on_offer(node, partition);
    struct claim *claim = &tenant->claim;
    struct ad_view job = { .ad = offer->job };
    struct slot_view slot;

    if (add_victims_room(partition, offer, &room, err) < 0)
        return -1;
    slot_view_fill(node, &partition->slot, &room, &slot);
    if (!value_is_true(slot_view_eval(node, &slot, KEY_REQUIREMENTS, &job)))
        return explain_refusal(node, &slot, &job, err);
    if (!partition->partitionable)
        claim->amounts = partition->total;
    else if (!resources_consumed(node->settings->evaluator, node->resources, &slot.view, &job,
                                 &claim->amounts))
        return err_set(err, "the job's requests are not usable numbers");
    devices_round_up(node, &claim->amounts);
    if (check_fit(node, &claim->amounts, &room, err) < 0)
        return -1;
    value_to_real(slot_view_eval(node, &slot, KEY_RANK, &job), &tenant->rank);
    for (size_t i = 0; i < offer->victim_count; i++) {
        if (tenant->rank < tenant_of(offer->victims[i])->rank)
            return err_set(err, "RANK prefers the job in %s", offer->victims[i]->slot_name);
    }
    value_to_int(slot_view_eval(node, &slot, KEY_STATED_RUN_TIME, &job), &tenant->stated_run_time);
    claim->in_background = value_is_true(slot_view_eval(node, &slot, KEY_IS_BACKGROUND_JOB, &job));
    claim->oversubscribed =
        partition->extra_cpus > 0 &&
        claim->amounts.of[RESOURCE_CPUS] > room.of[RESOURCE_CPUS] - partition->extra_cpus;
    return 0;
}

static void start(struct node *node, struct tenant *tenant)
{
    tenant->activity = ACTIVITY_BUSY;
    tenant->claim.started_at = node->now;
    tenant->claim.usage.load = tenant->claim.amounts.of[RESOURCE_CPUS];
    tenant->partition->load += tenant->claim.usage.load;
    node->job_starts++;
    devices_assign(node, tenant);
    slot_occupy(node, tenant);
    evict_read_promises(node, tenant);
    evict_review(node, tenant);
    node_act(node, ACTION_START, tenant);
}

static void book(struct node *node, const struct job_offer *offer, struct tenant *tenant)
{
    struct amounts booked = booked_amounts(&tenant->claim);

    tenant->claim.job = ad_keep(offer->job);
    tenant->claim.id = offer->id;
    tenant->claim.context = offer->context;
    tenant->public_id = offer->public_id != NULL ? xstrdup(offer->public_id) : NULL;
    tenant->submitter = xstrdup(offer->submitter);
    tenant->limits = offer->limits != NULL ? xstrdup(offer->limits) : NULL;
    snprintf(tenant->job_id, sizeof(tenant->job_id), JOB_ID_FORMAT, JOB_ID_ARGS(offer->id));
    tenant->accepted_while_draining = node->drain.is_ordered;
    tenant->kill_at = NEVER;
    tenant->serial = node->claims_made++;
    tenant->position = node->tenants.count;
    vec_push(&node->tenants, tenant);
    tenant->partition->tenant_count++;
    amounts_subtract(&tenant->partition->free, &booked);
    slot_touch(node, &tenant->partition->slot);
}

struct claim *node_offer(struct node *node, const struct job_offer *offer, int64_t now,
                         struct allot_err *err)
{
    const struct slot *slot = slot_find(node, offer->slot_name);
    struct tenant *tenant;

    node_set_time(node, now);
    if (slot == NULL) {
        err_set(err, "there is no slot %s", offer->slot_name);
        return NULL;
    }
    tenant = xcalloc(1, sizeof(*tenant));
    tenant->partition = slot->partition;
    if (judge(node, offer, tenant, err) < 0) {
        free(tenant);
        return NULL;
    }
    book(node, offer, tenant);
    tenant->victims_left = offer->victim_count;
    for (size_t i = 0; i < offer->victim_count; i++) {
        struct tenant *victim = tenant_of(offer->victims[i]);

        victim->preemptor = tenant;
        evict_read_promises(node, victim);
        evict_review(node, victim);
        slot_touch(node, victim->slot);
    }
    if (offer->victim_count == 0)
        start(node, tenant);
    node_review_if_shared(node);
    affinity_review(node);
    return &tenant->claim;
}

struct claim *node_find_claim(const struct node *node, const char *slot_name)
{
    const struct slot *slot = slot_find(node, slot_name);

    return slot != NULL && slot->tenant != NULL ? &slot->tenant->claim : NULL;
}

void tenant_free(struct tenant *tenant)
{
    ad_release(tenant->claim.job);
    free(tenant->public_id);
    free(tenant->submitter);
    free(tenant->limits);
    free(tenant);
}

/* The jobs that were retiring for a claim that is given up may stay after all. */
static void spare_victims(struct node *node, const struct tenant *tenant)
{
    vec_foreach (victim, &node->tenants) {
        if ((*victim)->preemptor == tenant) {
            (*victim)->preemptor = NULL;
            evict_review(node, *victim);
            slot_touch(node, (*victim)->slot);
        }
    }
}

static void drop_actions(struct node *node, const struct claim *claim)
{
    size_t kept = node->actions_taken;

    for (size_t i = kept; i < node->actions.count; i++) {
        if (node->actions.items[i].claim != claim)
            node->actions.items[kept++] = node->actions.items[i];
    }
    node->actions.count = kept;
}

static void unbook(struct node *node, struct tenant *tenant)
{
    struct partition *partition = tenant->partition;
    struct amounts booked = booked_amounts(&tenant->claim);
    struct tenant *last = vec_pop(&node->tenants);

    last->position = tenant->position;
    node->tenants.items[tenant->position] = last;
    amounts_add(&partition->free, &booked);
    partition->load -= tenant->claim.usage.load;
    /* Fractions leave rounding errors, which must not add up for ever. */
    if (--partition->tenant_count == 0) {
        partition->free = partition->total;
        partition->load = 0;
    }
    if (tenant_has_started(tenant))
        slot_vacate(node, tenant);
    if (tenant->pin.width > 0)
        pin_board_remove(node->pin_board, &tenant->pin);
    devices_release(node, tenant);
    slot_touch(node, &partition->slot);
}

void node_job_ended(struct node *node, struct claim *claim, int64_t now)
{
    struct tenant *tenant = tenant_of(claim);
    struct tenant *preemptor = tenant->preemptor;

    node_set_time(node, now);
    drop_actions(node, claim);
    unbook(node, tenant);
    if (tenant->victims_left > 0)
        spare_victims(node, tenant);
    tenant_free(tenant);
    if (preemptor != NULL && --preemptor->victims_left == 0 && !tenant_is_leaving(preemptor))
        start(node, preemptor);
    if (node->tenants.count == 0 && node_is_draining(node))
        slot_touch_all(node);
    node_review_if_shared(node);
    affinity_review(node);
}

const struct ad *node_job_slot_ad(struct node *node, const struct claim *claim)
{
    return slot_ad_make(node, tenant_of(claim)->slot);
}
