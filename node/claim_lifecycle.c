/* claim_lifecycle.c - offers judged, jobs started, and their resources taken back. */
#include <stdio.h>

#include "node/model.h"

/* What the claim takes out of its partition's free resources. */
static struct amounts booked_amounts(const struct node_claim *claim)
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
        const struct claim_state *victim = claim_state_of(offer->victims[i]);
        struct amounts freed = booked_amounts(&victim->claim);
        bool is_repeat = false;

        for (size_t earlier = 0; earlier < i; earlier++)
            is_repeat |= offer->victims[earlier] == offer->victims[i];
        if (victim->partition != partition || !claim_has_started(victim))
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
static int judge(struct node *node, const struct job_offer *offer, struct claim_state *claim_state,
                 struct allot_err *err)
{
    const struct partition *partition = claim_state->partition;
    struct amounts room = partition_on_offer(node, partition);
    struct node_claim *claim = &claim_state->claim;
    struct ad_view job = { .ad = offer->job };
    struct slot_view slot;

    if (add_victims_room(partition, offer, &room, err) < 0)
        return -1;
    slot_view_fill_whole(node, &partition->slot, &room, &slot);
    if (!value_is_true(slot_view_eval(node, &slot, KEY_REQUIREMENTS, &job)))
        return explain_refusal(node, &slot, &job, err);
    if (!partition->partitionable)
        claim->amounts = devices_online_total(node, partition);
    else if (!resources_consumed(node->settings->evaluator, node->resources, &slot.view, &job,
                                 &claim->amounts))
        return err_set(err, "the job's requests are not usable numbers");
    devices_round_up(node, &claim->amounts);
    if (check_fit(node, &claim->amounts, &room, err) < 0)
        return -1;
    value_to_real(slot_view_eval(node, &slot, KEY_RANK, &job), &claim_state->rank);
    for (size_t i = 0; i < offer->victim_count; i++) {
        if (claim_state->rank < claim_state_of(offer->victims[i])->rank)
            return err_set(err, "RANK prefers the job in %s", offer->victims[i]->slot_name);
    }
    value_to_int(slot_view_eval(node, &slot, KEY_STATED_RUN_TIME, &job),
                 &claim_state->stated_run_time);
    claim->in_background = value_is_true(slot_view_eval(node, &slot, KEY_IS_BACKGROUND_JOB, &job));
    claim->oversubscribed =
        partition->extra_cpus > 0 &&
        claim->amounts.of[RESOURCE_CPUS] > room.of[RESOURCE_CPUS] - partition->extra_cpus;
    return devices_promise(node, offer, claim_state, &slot.view, err);
}

static void start(struct node *node, struct claim_state *claim_state)
{
    claim_state->activity = ACTIVITY_BUSY;
    claim_state->claim.started_at = node->now;
    claim_state->claim.usage.load = claim_state->claim.amounts.of[RESOURCE_CPUS];
    claim_state->partition->load += claim_state->claim.usage.load;
    node->job_starts++;
    devices_assign(node, claim_state);
    slot_occupy(node, claim_state);
    devices_show(node, claim_state->slot, NULL);
    evict_read_promises(node, claim_state);
    evict_review(node, claim_state);
    node_act(node, ACTION_START, claim_state);
}

static char *copy_or_null(const char *text)
{
    return text != NULL ? xstrdup(text) : NULL;
}

static void book(struct node *node, const struct job_offer *offer, struct claim_state *claim_state)
{
    struct amounts booked = booked_amounts(&claim_state->claim);

    claim_state->claim.job = ad_keep(offer->job);
    claim_state->claim.id = offer->id;
    claim_state->claim.context = offer->context;
    claim_state->public_id = copy_or_null(offer->public_id);
    claim_state->submitter = xstrdup(offer->submitter);
    claim_state->limits = copy_or_null(offer->limits);
    if (offer->group != NULL && strcmp(offer->group, ROOT_GROUP) != 0)
        claim_state->group = xstrdup(offer->group);
    claim_state->negotiating_group = copy_or_null(offer->negotiating_group);
    claim_state->autoregroup = offer->autoregroup;
    snprintf(claim_state->job_id, sizeof(claim_state->job_id), JOB_ID_FORMAT,
             JOB_ID_ARGS(offer->id));
    claim_state->accepted_while_draining = node->drain.is_ordered;
    claim_state->kill_at = NEVER;
    claim_state->serial = node->claims_made++;
    claim_state->position = node->claims.count;
    vec_push(&node->claims, claim_state);
    claim_state->partition->claim_count++;
    amounts_subtract(&claim_state->partition->free, &booked);
    devices_show(node, &claim_state->partition->slot, NULL);
    slot_touch(node, &claim_state->partition->slot);
}

struct node_claim *node_offer(struct node *node, const struct job_offer *offer, int64_t now,
                              struct allot_err *err)
{
    const struct slot *slot = slot_find(node, offer->slot_name);
    struct claim_state *claim_state;

    node_set_time(node, now);
    if (slot == NULL) {
        err_set(err, "there is no slot %s", offer->slot_name);
        return NULL;
    }
    claim_state = xcalloc(1, sizeof(*claim_state));
    claim_state->partition = slot->partition;
    devices_show(node, &slot->partition->slot, offer);
    if (judge(node, offer, claim_state, err) < 0) {
        devices_show(node, &slot->partition->slot, NULL);
        free(claim_state);
        return NULL;
    }
    book(node, offer, claim_state);
    claim_state->victims_left = offer->victim_count;
    for (size_t i = 0; i < offer->victim_count; i++) {
        struct claim_state *victim = claim_state_of(offer->victims[i]);

        victim->preemptor = claim_state;
        evict_read_promises(node, victim);
        evict_review(node, victim);
        slot_touch(node, victim->slot);
    }
    if (offer->victim_count == 0)
        start(node, claim_state);
    node_review_if_shared(node);
    affinity_review(node);
    return &claim_state->claim;
}

struct node_claim *node_find_claim(const struct node *node, const char *slot_name)
{
    const struct slot *slot = slot_find(node, slot_name);

    return slot != NULL && slot->claim_state != NULL ? &slot->claim_state->claim : NULL;
}

void claim_state_free(struct claim_state *claim_state)
{
    ad_release(claim_state->claim.job);
    free(claim_state->public_id);
    free(claim_state->submitter);
    free(claim_state->group);
    free(claim_state->negotiating_group);
    free(claim_state->limits);
    free(claim_state);
}

/* The jobs that were retiring for a claim that is given up may stay after all. */
static void spare_victims(struct node *node, const struct claim_state *claim_state)
{
    vec_foreach (victim, &node->claims) {
        if ((*victim)->preemptor == claim_state) {
            (*victim)->preemptor = NULL;
            evict_review(node, *victim);
            slot_touch(node, (*victim)->slot);
        }
    }
}

static void drop_actions(struct node *node, const struct node_claim *claim)
{
    size_t kept = node->actions_taken;

    for (size_t i = kept; i < node->actions.count; i++) {
        if (node->actions.items[i].claim != claim)
            node->actions.items[kept++] = node->actions.items[i];
    }
    node->actions.count = kept;
}

static void unbook(struct node *node, struct claim_state *claim_state)
{
    struct partition *partition = claim_state->partition;
    struct amounts booked = booked_amounts(&claim_state->claim);
    struct claim_state *last = vec_pop(&node->claims);

    last->position = claim_state->position;
    node->claims.items[claim_state->position] = last;
    amounts_add(&partition->free, &booked);
    partition->load -= claim_state->claim.usage.load;
    /* Fractions leave rounding errors, which must not add up for ever. */
    if (--partition->claim_count == 0) {
        partition->free = partition->total;
        partition->load = 0;
    }
    if (claim_has_started(claim_state))
        slot_vacate(node, claim_state);
    if (claim_state->pin.width > 0)
        pinning_remove(node->pinning, &claim_state->pin);
    devices_release(node, claim_state);
    devices_show(node, &partition->slot, NULL);
    slot_touch(node, &partition->slot);
}

void node_job_ended(struct node *node, struct node_claim *claim, int64_t now)
{
    struct claim_state *claim_state = claim_state_of(claim);
    struct claim_state *preemptor = claim_state->preemptor;

    node_set_time(node, now);
    drop_actions(node, claim);
    unbook(node, claim_state);
    if (claim_state->victims_left > 0)
        spare_victims(node, claim_state);
    claim_state_free(claim_state);
    if (preemptor != NULL && --preemptor->victims_left == 0 && !claim_is_leaving(preemptor))
        start(node, preemptor);
    if (node->claims.count == 0 && node_is_draining(node))
        slot_touch_all(node);
    node_review_if_shared(node);
    affinity_review(node);
}

const struct ad *node_job_slot_ad(struct node *node, const struct node_claim *claim)
{
    return slot_ad_make(node, claim_state_of(claim)->slot);
}
