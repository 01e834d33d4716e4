#include "negotiator/hold.h"

#include "negotiator/job_kind.h"
#include "negotiator/quota.h"
#include "negotiator/readiness.h"
#include "negotiator/usage.h"

/* How many pairs of a kind of job and a slot one cycle may look at. Those most owed come first. */
enum {
    LOOKS_MAX = 200000
};

struct held_since {
    int64_t since;
    uint64_t cycle; /* the last in which it was held */
};

struct holds {
    struct map since;      /* by slot name */
    VEC(uint32_t) by_slot; /* 1 more than the index in the decision's holds; 0 if there is none */
    VEC(const struct market_slot *) candidates; /* partitionable, with free cores, by name */
    bool has_candidates;
    size_t looks;
};

struct holds *holds_create(void)
{
    return xcalloc(1, sizeof(struct holds));
}

void holds_destroy(struct holds *holds)
{
    map_free(&holds->since, free);
    vec_free(&holds->by_slot);
    vec_free(&holds->candidates);
    free(holds);
}

void holds_end_cycle(struct cycle *cycle)
{
    struct holds *holds = cycle->holds;

    vec_foreach (hold, &cycle->decision->holds) {
        hold->idle_cores =
            fmin(market_free(cycle->market, hold->slot).of[RESOURCE_CPUS], hold->needed_cores);
        holds->by_slot.items[hold->slot] = 0;
    }
    vec_foreach (kind, &cycle->kinds)
        heap_free(&(*kind)->places);
    map_foreach (entry, &holds->since) {
        if (((struct held_since *)entry->value)->cycle != cycle->decision->cycle)
            free(map_remove(&holds->since, entry->key));
    }
    holds->candidates.count = 0;
    holds->has_candidates = false;
    holds->looks = 0;
}

const struct hold *hold_on(const struct cycle *cycle, slot_id slot)
{
    const struct holds *holds = cycle->holds;

    if (holds == NULL || slot >= holds->by_slot.capacity || holds->by_slot.items[slot] == 0)
        return NULL;
    return &cycle->decision->holds.items[holds->by_slot.items[slot] - 1];
}

bool hold_admits(void *context, slot_id slot)
{
    const struct bidder *bidder = context;
    const struct cycle *cycle = bidder->cycle;
    const struct ad_view *job = &bidder->bid.job;
    const struct hold *hold = hold_on(cycle, slot);
    struct ad_view view = market_view(cycle->market, slot);
    double run_time = 0;

    if (value_is_true(eval_key(cycle->ev, cycle->keys[ATTR_IS_BACKGROUND_JOB], &view, job)))
        return true;
    if (hold == NULL || hold->ready_at == 0)
        return false;
    if (!value_to_real(eval_key(cycle->ev, cycle->keys[ATTR_STATED_RUN_TIME], &view, job),
                       &run_time))
        value_to_real(eval_key(cycle->ev, cycle->keys[ATTR_MAX_RUNTIME], job, &view), &run_time);
    return run_time > 0 && (double)cycle->input->now + run_time <= (double)hold->ready_at;
}

static int compare_slot_names(const void *a, const void *b)
{
    return strcmp((*(const struct market_slot *const *)a)->name,
                  (*(const struct market_slot *const *)b)->name);
}

/* A slot with no free core needs no holding: nothing can start there, and the next cycle looks. */
static void list_candidates(struct cycle *cycle)
{
    struct holds *holds = cycle->holds;
    struct slot_list open = market_open_slots(cycle->market);

    for (size_t i = 0; i < open.count; i++) {
        const struct market_slot *slot = market_slot(cycle->market, open.ids[i]);

        if (slot->kind == SLOT_PARTITIONABLE && !slot->is_draining &&
            market_free(cycle->market, slot->id).of[RESOURCE_CPUS] > 0)
            vec_push(&holds->candidates, slot);
    }
    vec_sort(&holds->candidates, compare_slot_names);
    vec_reserve(&holds->by_slot, market_id_count(cycle->market));
    holds->has_candidates = true;
}

static bool can_be_held(const struct cycle *cycle, slot_id slot)
{
    return hold_on(cycle, slot) == NULL && market_free(cycle->market, slot).of[RESOURCE_CPUS] > 0;
}

/* Orders the candidates for this kind, and drops those that have since been filled or held. */
static void rank_places(struct cycle *cycle, struct job_kind *kind)
{
    struct holds *holds = cycle->holds;
    struct amounts need = { 0 };
    size_t kept = 0;

    if (!holds->has_candidates)
        list_candidates(cycle);
    memcpy(need.of, kind->requests, sizeof(kind->requests));
    vec_foreach (slot, &holds->candidates) {
        if (!can_be_held(cycle, (*slot)->id))
            continue;
        holds->candidates.items[kept++] = *slot;
        heap_push(&kind->places, readiness_of(cycle, (*slot)->id, &need).wait_s, (void *)*slot);
    }
    holds->candidates.count = kept;
    holds->looks += kept;
    kind->has_places = true;
}

static bool find_place(struct bidder *bidder, struct placement *placement)
{
    struct cycle *cycle = bidder->cycle;
    struct job_kind *kind = bidder->kind;
    const struct market_slot *slot;

    if (!kind->has_places && cycle->holds->looks < LOOKS_MAX)
        rank_places(cycle, kind);
    bidder->bid.max_weight = INFINITY;
    while ((slot = heap_pop(&kind->places)) != NULL) {
        if (!can_be_held(cycle, slot->id) ||
            !market_would_accept(cycle->market, &bidder->bid, slot->id, placement))
            continue;

        /* If nothing is missing, it is not for want of room that the slot refuses. */
        struct amounts free_now = market_free(cycle->market, slot->id);

        if (!amounts_fit(&placement->taken, &free_now) && bidder_within_limits(bidder, placement))
            return true;
    }
    return false;
}

static bool submitter_is_owed(const struct submitter *submitter, double weight)
{
    return share_fits(weight, submitter->share - submitter_load(submitter));
}

static bool is_owed(const struct submitter *submitter, double weight)
{
    const struct group *group = submitter->group;

    if (!weight_fits(weight, submitter_ceiling_room(submitter)))
        return false;
    return submitter_is_owed(submitter, weight) ||
           (weight_fits(weight, group->owed.own - group_own_load(group)) &&
            weight_fits(weight, quota_hard_bound(group).room));
}

static int64_t held_since(struct cycle *cycle, const char *slot_name)
{
    struct map_entry *entry = map_entry(&cycle->holds->since, slot_name);

    if (entry->value == NULL)
        entry->value =
            xmemdup(&(struct held_since){ .since = cycle->input->now }, sizeof(struct held_since));

    struct held_since *held = entry->value;

    held->cycle = cycle->decision->cycle;
    return held->since;
}

static void record_hold(struct cycle *cycle, const struct waiting *waiting,
                        const struct placement *placement)
{
    const struct submitter *submitter = waiting->kind->submitter;
    const char *slot_name = market_slot(cycle->market, placement->slot)->name;
    struct hold hold = {
        .slot = placement->slot,
        .slot_name = cycle_keep_text(cycle, slot_name),
        .submitter = submitter->reported_name,
        .group = submitter->group->reported_name,
        .queue = waiting->request->queue,
        .job = waiting_next_job(waiting),
        .idle_cores = market_free(cycle->market, placement->slot).of[RESOURCE_CPUS],
        .needed_cores = placement->taken.of[RESOURCE_CPUS],
        .since = held_since(cycle, slot_name),
        .ready_at = readiness_of(cycle, placement->slot, &placement->taken).at,
    };

    vec_push(&cycle->decision->holds, hold);
    cycle->holds->by_slot.items[hold.slot] = (uint32_t)cycle->decision->holds.count;
    if (waiting->kind->reason == NULL)
        job_kind_blame(cycle, waiting->kind,
                       (struct reason){ .kind = REASON_AWAITING_ROOM,
                                        .subject = slot_name,
                                        .used = fmin(hold.idle_cores, hold.needed_cores),
                                        .needed = hold.needed_cores });
}

/*
 * The group's hard quota has less room than the job needs, so a slot would be of no use yet. Narrow
 * jobs of the same group would fill that room again each time, so it is the quota's that is held.
 */
static bool hold_quota(struct job_kind *kind)
{
    struct submitter *submitter = kind->submitter;

    if (!submitter_is_owed(submitter, kind->weight) ||
        quota_hard_bound(submitter->group).room <= WEIGHT_SLACK)
        return false;
    usage_charge_hold(submitter, kind->weight);
    return true;
}

bool hold_room(struct bidder *bidder, const struct waiting *waiting)
{
    struct job_kind *kind = bidder->kind;
    struct placement placement;

    if (!is_owed(kind->submitter, kind->weight))
        return false;
    if ((kind->ways & WAY_IDLE) ||
        !weight_fits(kind->weight, quota_hard_bound(kind->submitter->group).room))
        return hold_quota(kind);
    if (!find_place(bidder, &placement))
        return false;
    record_hold(bidder->cycle, waiting, &placement);
    market_hold(bidder->cycle->market, placement.slot, &placement.taken);
    usage_charge_hold(kind->submitter, placement.weight);
    limits_charge(kind->limits);
    return true;
}
