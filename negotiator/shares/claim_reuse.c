#include "negotiator/shares/claim_reuse.h"

#include "negotiator/shares/pool_usage.h"
#include "negotiator/shares/quota.h"
#include "negotiator/shares/reservation.h"
#include "negotiator/shares/slot_search.h"

/*
 * Nobody knows which jobs end first, so more claims are stopped than must change hands. Stopping
 * all would cost a command to every startd whenever a large submitter is one job over.
 */
#define STOPPED_PER_EXCESS 8.0

enum {
    ACCEPTANCE_LOOKS_MAX = 50000 /* pairs of an owed job and a machine */
};

/* By the index of a submitter. */
struct excess {
    double to_stop;    /* the weight of claims that have yet to be found */
    bool is_hard;      /* whoever waits, or nobody */
    slot_id last_seen; /* the slot on which it was last judged */
    bool is_stopped;   /* there */
};

struct reuse_plan {
    struct cycle *cycle;
    struct excess *excesses;
    VEC(struct autocluster *) owed;
    size_t looks;
    bool has_passed_limit;
};

/* A share that is less than a job must still bring in the first one. */
static bool is_short_of(double share, double load, double weight)
{
    return weight_fits(weight, share - load) || (load <= 0 && share_fits(weight, share));
}

static bool is_owed_by_groups(const struct autocluster *autocluster)
{
    const struct group *group = autocluster->needs.submitter->group;

    return is_short_of(group->owed.own, group_own_load(group), autocluster->weight);
}

static bool is_owed_by_members(const struct autocluster *autocluster)
{
    return is_short_of(autocluster->needs.submitter->share,
                       submitter_load(autocluster->needs.submitter), autocluster->weight);
}

static bool waits_for_a_slot(const struct autocluster *autocluster)
{
    if (autocluster->idle_jobs == 0 || autocluster->needs.submitter == NULL ||
        autocluster->reason == NULL)
        return false;
    switch (autocluster->reason->kind) {
    case REASON_POOL_FULL:
    case REASON_FRAGMENTED:
    case REASON_ROOM_UNFIT:
    case REASON_PRIORITY:
    case REASON_QUOTA:
    case REASON_ROOM_RESERVED:
    case REASON_AWAITING_ROOM:
    case REASON_BACK_OFF:
        return true;
    default:
        return false;
    }
}

static bool has_precedence(const struct autocluster *autocluster, const struct submitter *holder)
{
    const struct group *group = holder->group;

    if (group == autocluster->needs.submitter->group)
        return holder != autocluster->needs.submitter && is_owed_by_members(autocluster);
    return !weight_fits(group->used.own, group->owed.own) && is_owed_by_groups(autocluster);
}

static struct excess excess_of(const struct submitter *submitter)
{
    double over_share = submitter->used.weight - submitter->share;
    double over_bound = -submitter_ceiling_room(submitter);

    if (!submitter->group->node->autoregroup)
        over_bound = fmax(over_bound, fmin(over_share, -quota_hard_bound(submitter->group).room));
    return (struct excess){ .to_stop = STOPPED_PER_EXCESS * fmax(over_share, over_bound),
                            .is_hard = over_bound > WEIGHT_SLACK,
                            .last_seen = NO_SLOT };
}

static bool is_passed(const struct limit *limit)
{
    return !weight_fits(limit->running, limit->cap);
}

/* Returns whether any claim may have to end, beside those where room is reserved. */
static bool find_excesses(struct reuse_plan *plan)
{
    struct cycle *cycle = plan->cycle;
    bool any = false;

    for (size_t i = 0; i < cycle->autocluster_count; i++) {
        struct autocluster *autocluster = cycle->autoclusters[i];

        if (waits_for_a_slot(autocluster) &&
            (is_owed_by_groups(autocluster) || is_owed_by_members(autocluster)))
            vec_push(&plan->owed, autocluster);
    }
    for (size_t i = 0; i < cycle->submitter_count; i++) {
        const struct excess excess = plan->excesses[i] = excess_of(cycle->submitters[i]);

        any |= excess.is_hard || (excess.to_stop > WEIGHT_SLACK && plan->owed.count > 0);
    }
    map_foreach (entry, &cycle->usage->limits.limits)
        plan->has_passed_limit |= is_passed(entry->value);
    return any || plan->has_passed_limit;
}

static bool passes_a_limit(const struct reuse_plan *plan, const struct slot_facts *claim)
{
    struct limit_uses uses = { 0 };

    if (plan->has_passed_limit)
        uses = limits_parse(&plan->cycle->usage->limits, claim->limits);
    for (size_t i = 0; i < uses.count; i++) {
        if (is_passed(uses.items[i].limit))
            return true;
    }
    return false;
}

static bool is_due_to_another(struct reuse_plan *plan, const struct slot_facts *slot,
                              const struct submitter *holder)
{
    struct match_index *index = plan->cycle->index;
    struct placement placement;
    struct slot_search search;

    vec_foreach (autocluster, &plan->owed) {
        if (plan->looks++ >= ACCEPTANCE_LOOKS_MAX)
            return false;
        if (!has_precedence(*autocluster, holder))
            continue;
        slot_search_init(&search, plan->cycle, *autocluster, false);
        if (slot->kind == SLOT_PARTITIONABLE
                ? match_index_would_accept(index, &search.query, slot->id, &placement)
                : match_index_would_suit(index, &search.query, slot->id))
            return true;
    }
    return false;
}

static void add_stop(struct cycle *cycle, const struct slot_facts *slot, const char *submitter)
{
    vec_push(&cycle->decision->reuse_stops,
             (struct reuse_stop){ slot->id, cycle_keep_text(cycle, slot->name), submitter });
}

/* `claim` is `slot` itself, or one of its dynamic slots. */
static void judge_claim(struct reuse_plan *plan, const struct slot_facts *slot,
                        const struct slot_facts *claim)
{
    const struct submitter *holder = usage_find(plan->cycle->usage, claim->holder);

    if (holder == NULL)
        return;

    struct excess *excess = &plan->excesses[holder->index];
    bool is_first = excess->last_seen != slot->id;

    excess->last_seen = slot->id;
    excess->is_stopped &= !is_first;
    if (!excess->is_stopped && (passes_a_limit(plan, claim) ||
                                (is_first && excess->to_stop > WEIGHT_SLACK &&
                                 (excess->is_hard || is_due_to_another(plan, slot, holder))))) {
        excess->is_stopped = true;
        add_stop(plan->cycle, slot, holder->reported_name);
    }
    if (excess->is_stopped)
        excess->to_stop -= claim->weight;
}

static void judge_slot(struct reuse_plan *plan, const struct slot_facts *slot)
{
    struct slot_list children = match_index_children(plan->cycle->index, slot->id);

    if (slot->kind == SLOT_STATIC)
        judge_claim(plan, slot, slot);
    for (size_t i = 0; i < children.count; i++)
        judge_claim(plan, slot, match_index_slot(plan->cycle->index, children.ids[i]));
}

void claim_reuse_plan(struct cycle *cycle)
{
    struct reuse_plan plan = {
        .cycle = cycle,
        .excesses = arena_alloc(cycle->scratch, cycle->submitter_count, sizeof(struct excess)),
    };
    size_t id_count = find_excesses(&plan) ? match_index_id_count(cycle->index) : 0;

    vec_foreach (reservation, &cycle->decision->reservations) {
        const struct slot_facts *slot = match_index_slot(cycle->index, reservation->slot);

        if (slot->protocol == CLAIM_HTCONDOR)
            add_stop(cycle, slot, NULL);
    }
    /* A slot keeps its id, so in this order one plan picks the machines that the last one did. */
    for (slot_id id = 0; id < id_count; id++) {
        const struct slot_facts *slot = match_index_slot(cycle->index, id);

        if (slot != NULL && slot->kind != SLOT_DYNAMIC && slot->protocol == CLAIM_HTCONDOR &&
            !slot->is_draining && reservation_on(cycle, id) == NULL)
            judge_slot(&plan, slot);
    }
    cycle->decision->has_reuse_plan = true;
    vec_free(&plan.owed);
}
