#include "negotiator/claim_reuse.h"

#include "negotiator/bid.h"
#include "negotiator/hold.h"
#include "negotiator/quota.h"
#include "negotiator/usage.h"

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
    VEC(struct job_kind *) owed;
    size_t looks;
    bool has_passed_limit;
};

/* A share that is less than a job must still bring in the first one. */
static bool is_short_of(double share, double load, double weight)
{
    return weight_fits(weight, share - load) || (load <= 0 && share_fits(weight, share));
}

static bool is_owed_by_groups(const struct job_kind *kind)
{
    const struct group *group = kind->submitter->group;

    return is_short_of(group->owed.own, group_own_load(group), kind->weight);
}

static bool is_owed_by_members(const struct job_kind *kind)
{
    return is_short_of(kind->submitter->share, submitter_load(kind->submitter), kind->weight);
}

static bool waits_for_a_slot(const struct job_kind *kind)
{
    if (kind->idle_jobs == 0 || kind->submitter == NULL || kind->reason == NULL)
        return false;
    switch (kind->reason->kind) {
    case REASON_POOL_FULL:
    case REASON_FRAGMENTED:
    case REASON_ROOM_UNFIT:
    case REASON_PRIORITY:
    case REASON_QUOTA:
    case REASON_ROOM_HELD:
    case REASON_AWAITING_ROOM:
        return true;
    default:
        return false;
    }
}

static bool has_precedence(const struct job_kind *kind, const struct submitter *holder)
{
    const struct group *group = holder->group;

    if (group == kind->submitter->group)
        return holder != kind->submitter && is_owed_by_members(kind);
    return !weight_fits(group->used.own, group->owed.own) && is_owed_by_groups(kind);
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

/* Returns whether any claim may have to end, beside those where room is held. */
static bool find_excesses(struct reuse_plan *plan)
{
    struct cycle *cycle = plan->cycle;
    bool any = false;

    vec_foreach (kind, &cycle->kinds) {
        if (waits_for_a_slot(*kind) && (is_owed_by_groups(*kind) || is_owed_by_members(*kind)))
            vec_push(&plan->owed, *kind);
    }
    for (size_t i = 0; i < cycle->submitter_count; i++) {
        const struct excess excess = plan->excesses[i] = excess_of(cycle->submitters[i]);

        any |= excess.is_hard || (excess.to_stop > WEIGHT_SLACK && plan->owed.count > 0);
    }
    map_foreach (entry, &cycle->usage->limits.limits)
        plan->has_passed_limit |= is_passed(entry->value);
    return any || plan->has_passed_limit;
}

static bool passes_a_limit(const struct reuse_plan *plan, const struct market_slot *claim)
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

static bool is_due_to_another(struct reuse_plan *plan, const struct market_slot *slot,
                              const struct submitter *holder)
{
    struct market *market = plan->cycle->market;
    struct placement placement;
    struct bidder bidder;

    vec_foreach (kind, &plan->owed) {
        if (plan->looks++ >= ACCEPTANCE_LOOKS_MAX)
            return false;
        if (!has_precedence(*kind, holder))
            continue;
        bidder_init(&bidder, plan->cycle, *kind, false);
        if (slot->kind == SLOT_PARTITIONABLE
                ? market_would_accept(market, &bidder.bid, slot->id, &placement)
                : market_would_suit(market, &bidder.bid, slot->id))
            return true;
    }
    return false;
}

static void add_stop(struct cycle *cycle, const struct market_slot *slot, const char *submitter)
{
    vec_push(&cycle->decision->reuse_stops,
             (struct reuse_stop){ slot->id, cycle_keep_text(cycle, slot->name), submitter });
}

/* `claim` is `slot` itself, or one of its dynamic slots. */
static void judge_claim(struct reuse_plan *plan, const struct market_slot *slot,
                        const struct market_slot *claim)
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

static void judge_slot(struct reuse_plan *plan, const struct market_slot *slot)
{
    struct slot_list children = market_children(plan->cycle->market, slot->id);

    if (slot->kind == SLOT_STATIC)
        judge_claim(plan, slot, slot);
    for (size_t i = 0; i < children.count; i++)
        judge_claim(plan, slot, market_slot(plan->cycle->market, children.ids[i]));
}

void claim_reuse_plan(struct cycle *cycle)
{
    struct reuse_plan plan = {
        .cycle = cycle,
        .excesses = arena_alloc(cycle->scratch, cycle->submitter_count, sizeof(struct excess)),
    };
    size_t id_count = find_excesses(&plan) ? market_id_count(cycle->market) : 0;

    vec_foreach (hold, &cycle->decision->holds) {
        const struct market_slot *slot = market_slot(cycle->market, hold->slot);

        if (slot->protocol == CLAIM_HTCONDOR)
            add_stop(cycle, slot, NULL);
    }
    /* A slot keeps its id, so in this order one plan picks the machines that the last one did. */
    for (slot_id id = 0; id < id_count; id++) {
        const struct market_slot *slot = market_slot(cycle->market, id);

        if (slot != NULL && slot->kind != SLOT_DYNAMIC && slot->protocol == CLAIM_HTCONDOR &&
            !slot->is_draining && hold_on(cycle, id) == NULL)
            judge_slot(&plan, slot);
    }
    cycle->decision->has_reuse_plan = true;
    vec_free(&plan.owed);
}
