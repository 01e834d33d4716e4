#include "negotiator/verdict.h"

#include "negotiator/hold.h"
#include "negotiator/job_kind.h"
#include "negotiator/quota.h"
#include "negotiator/usage.h"

enum {
    HOLDS_EXAMINED_MAX = 32,  /* for the one that is in a job's way */
    DRAIN_LOOKS_MAX = 100000, /* pairs of a job that matches nothing and a draining slot */
};

struct inquiry {
    struct cycle *cycle;
    double free_cores;
    double widest_free; /* the most free cores on one slot; negative until it is needed */
    size_t waiting_groups;
    size_t *waiting_members; /* by the index of a group */
    VEC(slot_id) draining;
    bool knows_draining;
    size_t drain_looks;
};

static bool finds_no_slot_at_all(enum mismatch mismatch, struct reason *reason)
{
    switch (mismatch) {
    case MISMATCH_BAD_REQUEST:
        *reason = (struct reason){ .kind = REASON_BAD_JOB,
                                   .subject = "a request is negative or not a number" };
        return true;
    case MISMATCH_PROTOCOL:
        *reason = (struct reason){ .kind = REASON_PROTOCOL };
        return true;
    case MISMATCH_REJECTED:
        *reason = (struct reason){ .kind = REASON_NO_MATCH };
        return true;
    default:
        return false;
    }
}

static bool awaits_drain(struct inquiry *inquiry, const struct bidder *bidder)
{
    struct market *market = inquiry->cycle->market;
    struct slot_list whole = market_whole_slots(market);

    for (size_t i = 0; !inquiry->knows_draining && i < whole.count; i++) {
        if (market_slot(market, whole.ids[i])->is_draining)
            vec_push(&inquiry->draining, whole.ids[i]);
    }
    inquiry->knows_draining = true;
    vec_foreach (slot, &inquiry->draining) {
        if (inquiry->drain_looks++ >= DRAIN_LOOKS_MAX)
            return false;
        if (market_would_suit(market, &bidder->bid, *slot))
            return true;
    }
    return false;
}

static struct reason limit_reason(const struct limit_use *use)
{
    const struct limit *limit = use->limit;

    return (struct reason){ REASON_CONCURRENCY_LIMIT, limit->name, limit->running + limit->matched,
                            limit->cap, use->weight };
}

static struct reason bound_reason(struct bound bound, double weight)
{
    const struct group *group = bound.group;

    if (bound.is_closed_surplus)
        return (struct reason){ REASON_SURPLUS_CLOSED, group->node->name, group_own_load(group),
                                group->quota.own, weight };
    return (struct reason){ REASON_QUOTA, group->node->name, group_load(group), group->cap,
                            weight };
}

/* The bounds that would stop the job even on an empty machine. */
static bool meets_hard_bound(const struct job_kind *kind, enum search_result search,
                             struct reason *reason)
{
    const struct submitter *submitter = kind->submitter;
    const struct limit_use *exceeded = limits_first_exceeded(kind->limits);
    struct bound bound = quota_hard_bound(submitter->group);

    if (exceeded != NULL)
        *reason = limit_reason(exceeded);
    else if (search == SEARCH_REFUSED && kind->refusing_limit.limit != NULL)
        *reason = limit_reason(&kind->refusing_limit);
    else if (!weight_fits(kind->weight, submitter_ceiling_room(submitter)))
        *reason = (struct reason){ REASON_CEILING, submitter->name, submitter_load(submitter),
                                   submitter->account.ceiling, kind->weight };
    else if (!weight_fits(kind->weight, bound.room) && !submitter->group->node->autoregroup)
        *reason = bound_reason(bound, kind->weight);
    else
        return false;
    return true;
}

static struct reason held_reason(struct bidder *bidder)
{
    const struct decision *decision = bidder->cycle->decision;
    const struct hold *culprit = decision->holds.items;
    struct placement placement;

    for (size_t i = 0; i < decision->holds.count && i < HOLDS_EXAMINED_MAX; i++) {
        const struct hold *hold = &decision->holds.items[i];

        if (market_try(bidder->cycle->market, &bidder->bid, hold->slot, &placement) ==
            SEARCH_HELD) {
            culprit = hold;
            break;
        }
    }
    return (struct reason){ .kind = REASON_ROOM_HELD, .subject = culprit->submitter };
}

/* The matching slots are busy. If others wait who are owed more, the next free one is theirs. */
static struct reason busy_reason(const struct inquiry *inquiry, const struct job_kind *kind)
{
    const struct submitter *submitter = kind->submitter;
    const struct group *group = submitter->group;

    if (inquiry->waiting_groups > 1 && !group->node->autoregroup &&
        !share_fits(kind->weight, group_entitlement(group) - group->used.own))
        return (struct reason){ REASON_QUOTA, group->node->name, group->used.own,
                                group_entitlement(group), kind->weight };
    if (inquiry->waiting_members[submitter->group_index] > 1 &&
        !share_fits(kind->weight, submitter->share - submitter->used.weight))
        return (struct reason){ REASON_PRIORITY, submitter->name, submitter->used.weight,
                                submitter->share, kind->weight };
    return (struct reason){ .kind = REASON_POOL_FULL };
}

static struct reason scattered_reason(struct inquiry *inquiry, const struct job_kind *kind)
{
    const struct market *market = inquiry->cycle->market;
    double needed = kind->requests[RESOURCE_CPUS];

    if (inquiry->widest_free < 0) {
        struct slot_list open = market_open_slots(market);

        inquiry->widest_free = 0;
        for (size_t i = 0; i < open.count; i++)
            inquiry->widest_free =
                fmax(inquiry->widest_free, market_free(market, open.ids[i]).of[RESOURCE_CPUS]);
    }
    return (struct reason){ .kind = inquiry->widest_free < needed ? REASON_FRAGMENTED
                                                                  : REASON_ROOM_UNFIT,
                            .limit = inquiry->free_cores,
                            .needed = needed };
}

/* The most lasting cause comes first: mending a later one would not start the job. */
static struct reason judge(struct inquiry *inquiry, struct job_kind *kind)
{
    struct cycle *cycle = inquiry->cycle;
    enum search_result search = kind->idle_search;
    enum mismatch mismatch = MISMATCH_BUSY;
    struct placement placement;
    struct bidder bidder;
    struct reason reason;

    if (cycle->usage->slot_count == 0)
        return (struct reason){ .kind = REASON_NO_SLOTS };
    bidder_init(&bidder, cycle, kind, false);
    if (search == SEARCH_FOUND || search == SEARCH_TOO_HEAVY)
        search = market_find(cycle->market, &bidder.bid, &placement);
    if (search == SEARCH_NO_MATCH)
        mismatch = market_mismatch(cycle->market, &bidder.bid);
    if (mismatch == MISMATCH_REJECTED && awaits_drain(inquiry, &bidder))
        return (struct reason){ .kind = REASON_DRAINING };
    if (finds_no_slot_at_all(mismatch, &reason) || meets_hard_bound(kind, search, &reason))
        return reason;
    if (search == SEARCH_HELD)
        return held_reason(&bidder);
    if (mismatch == MISMATCH_FRAGMENTED)
        return scattered_reason(inquiry, kind);
    return busy_reason(inquiry, kind);
}

void verdicts_settle(struct cycle *cycle)
{
    struct inquiry inquiry = {
        .cycle = cycle,
        .free_cores = cycle->usage->pool_cores,
        .widest_free = -1,
        .waiting_members = arena_alloc(cycle->scratch, cycle->group_count, sizeof(size_t)),
    };

    for (size_t i = 0; i < cycle->submitter_count; i++) {
        const struct submitter *submitter = cycle->submitters[i];

        inquiry.free_cores -= submitter->used.cores;
        if (submitter->idle_jobs > 0 && inquiry.waiting_members[submitter->group_index]++ == 0)
            inquiry.waiting_groups++;
    }
    vec_foreach (kind, &cycle->kinds) {
        if ((*kind)->idle_jobs > 0 && (*kind)->reason == NULL)
            job_kind_blame(cycle, *kind, judge(&inquiry, *kind));
    }
    vec_free(&inquiry.draining);
}
