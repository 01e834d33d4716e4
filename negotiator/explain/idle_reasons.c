#include "negotiator/explain/idle_reasons.h"

#include "negotiator/shares/demand.h"
#include "negotiator/shares/pool_usage.h"
#include "negotiator/shares/quota.h"
#include "negotiator/shares/reservation.h"

enum {
    RESERVATIONS_EXAMINED_MAX = 32, /* for the one that is in a job's way */
    DRAIN_LOOKS_MAX = 100000,       /* pairs of a job that matches nothing and a draining slot */
};

struct pool_findings {
    struct cycle *cycle;
    double free_cores;
    double widest_free; /* the most free cores on one slot; negative until it is needed */
    size_t waiting_groups;
    size_t *waiting_members; /* by the index of a group */
    VEC(slot_id) draining;
    bool knows_draining;
    size_t drain_looks;
    struct slot_search search; /* for the last autocluster that was judged */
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

static bool awaits_drain(struct pool_findings *findings, const struct slot_search *search)
{
    struct match_index *index = findings->cycle->index;
    struct slot_list whole = match_index_whole_slots(index);

    for (size_t i = 0; !findings->knows_draining && i < whole.count; i++) {
        if (match_index_slot(index, whole.ids[i])->is_draining)
            vec_push(&findings->draining, whole.ids[i]);
    }
    findings->knows_draining = true;
    vec_foreach (slot, &findings->draining) {
        if (findings->drain_looks++ >= DRAIN_LOOKS_MAX)
            return false;
        if (match_index_would_suit(index, &search->query, *slot))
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

static struct reason bound_reason(struct quota_bound bound, double weight)
{
    const struct group *group = bound.group;

    if (bound.is_closed_surplus)
        return (struct reason){ REASON_SURPLUS_CLOSED, group->node->name, group_own_load(group),
                                group->quota.own, weight };
    return (struct reason){ REASON_QUOTA, group->node->name, group_load(group), group->cap,
                            weight };
}

/* The bounds that would stop the job even on an empty machine. */
static bool meets_hard_bound(const struct autocluster *autocluster,
                             const struct limit_use *refusing_limit, struct reason *reason)
{
    const struct submitter *submitter = autocluster->needs.submitter;
    const struct limit_use *exceeded = limits_first_exceeded(autocluster->needs.limits);
    struct quota_bound bound = quota_hard_bound(submitter->group);

    if (exceeded != NULL)
        *reason = limit_reason(exceeded);
    else if (refusing_limit != NULL)
        *reason = limit_reason(refusing_limit);
    else if (!weight_fits(autocluster->weight, submitter_ceiling_room(submitter)))
        *reason = (struct reason){ REASON_CEILING, submitter->name, submitter_load(submitter),
                                   submitter->account.ceiling, autocluster->weight };
    else if (!weight_fits(autocluster->weight, bound.room) && !submitter->group->node->autoregroup)
        *reason = bound_reason(bound, autocluster->weight);
    else
        return false;
    return true;
}

static struct reason reserved_reason(struct slot_search *search)
{
    const struct decision *decision = search->cycle->decision;
    const struct reservation *culprit = decision->reservations.items;
    struct placement placement;

    for (size_t i = 0; i < decision->reservations.count && i < RESERVATIONS_EXAMINED_MAX; i++) {
        const struct reservation *reservation = &decision->reservations.items[i];

        if (match_index_try(search->cycle->index, &search->query, reservation->slot, &placement) ==
            SEARCH_RESERVED) {
            culprit = reservation;
            break;
        }
    }
    return (struct reason){ .kind = REASON_ROOM_RESERVED, .subject = culprit->submitter };
}

/* Names one of the slots that the job would get, were it not for the back-off. */
static struct reason back_off_reason(const struct slot_search *search)
{
    struct match_index *index = search->cycle->index;
    struct slot_list slots = search->query.backed_off;
    struct placement placement;
    size_t at = 0;

    while (at < slots.count &&
           match_index_try(index, &search->query, slots.ids[at], &placement) != SEARCH_BACKED_OFF)
        at++;
    return (struct reason){ .kind = REASON_BACK_OFF,
                            .subject = at < slots.count
                                           ? match_index_slot(index, slots.ids[at])->name
                                           : "a slot" };
}

/* The matching slots are busy. If others wait who are owed more, the next free one is theirs. */
static struct reason busy_reason(const struct pool_findings *findings,
                                 const struct autocluster *autocluster)
{
    const struct submitter *submitter = autocluster->needs.submitter;
    const struct group *group = submitter->group;

    if (findings->waiting_groups > 1 && !group->node->autoregroup &&
        !share_fits(autocluster->weight, group_entitlement(group) - group->used.own))
        return (struct reason){ REASON_QUOTA, group->node->name, group->used.own,
                                group_entitlement(group), autocluster->weight };
    if (findings->waiting_members[submitter->group_index] > 1 &&
        !share_fits(autocluster->weight, submitter->share - submitter->used.weight))
        return (struct reason){ REASON_PRIORITY, submitter->name, submitter->used.weight,
                                submitter->share, autocluster->weight };
    return (struct reason){ .kind = REASON_POOL_FULL };
}

static struct reason scattered_reason(struct pool_findings *findings,
                                      const struct autocluster *autocluster)
{
    const struct match_index *index = findings->cycle->index;
    double needed = autocluster->needs.requests[RESOURCE_CPUS];

    if (findings->widest_free < 0) {
        struct slot_list open = match_index_open_slots(index);

        findings->widest_free = 0;
        for (size_t i = 0; i < open.count; i++)
            findings->widest_free =
                fmax(findings->widest_free, match_index_free_cores(index, open.ids[i]));
    }
    return (struct reason){ .kind = findings->widest_free < needed ? REASON_FRAGMENTED
                                                                   : REASON_ROOM_UNFIT,
                            .limit = findings->free_cores,
                            .needed = needed };
}

/* The most lasting cause comes first: mending a later one would not start the job. */
static struct reason judge(struct pool_findings *findings, struct autocluster *autocluster)
{
    struct cycle *cycle = findings->cycle;
    enum search_result result = autocluster->idle_search;
    enum mismatch mismatch = MISMATCH_BUSY;
    struct placement placement;
    struct slot_search *search = &findings->search;
    struct reason reason;

    if (cycle->usage->slot_count == 0)
        return (struct reason){ .kind = REASON_NO_SLOTS };
    if (search->autocluster != NULL &&
        search->autocluster->needs.submitter == autocluster->needs.submitter)
        slot_search_switch(search, autocluster);
    else
        slot_search_init(search, cycle, autocluster, false);
    if (result != SEARCH_NO_MATCH && result != SEARCH_RESERVED)
        result = match_index_find(cycle->index, &search->query, &placement);
    if (result == SEARCH_NO_MATCH)
        mismatch = match_index_mismatch(cycle->index, &search->query);
    if (mismatch == MISMATCH_REJECTED && awaits_drain(findings, search))
        return (struct reason){ .kind = REASON_DRAINING };
    if (finds_no_slot_at_all(mismatch, &reason) ||
        meets_hard_bound(autocluster, result == SEARCH_REFUSED ? &search->refusing_limit : NULL,
                         &reason))
        return reason;
    if (result == SEARCH_RESERVED)
        return reserved_reason(search);
    if (result == SEARCH_BACKED_OFF)
        return back_off_reason(search);
    if (mismatch == MISMATCH_FRAGMENTED)
        return scattered_reason(findings, autocluster);
    return busy_reason(findings, autocluster);
}

static struct reason judge_within_account(struct pool_findings *findings,
                                          struct autocluster *autocluster)
{
    struct work_account *work = autocluster->needs.work;
    struct reason reason = { 0 };

    if (!work_account_is_overdrawn(work))
        reason = judge(findings, autocluster);
    return work_account_is_overdrawn(work) ? work_account_reason(work) : reason;
}

void idle_reasons_settle(struct cycle *cycle)
{
    struct pool_findings findings = {
        .cycle = cycle,
        .free_cores = cycle->usage->pool_cores,
        .widest_free = -1,
        .waiting_members = arena_alloc(cycle->scratch, cycle->group_count, sizeof(size_t)),
    };

    for (size_t i = 0; i < cycle->submitter_count; i++) {
        const struct submitter *submitter = cycle->submitters[i];

        findings.free_cores -= submitter->used.cores;
        if (submitter->idle_jobs > 0 && findings.waiting_members[submitter->group_index]++ == 0)
            findings.waiting_groups++;
    }
    for (size_t i = 0; i < cycle->autocluster_count; i++) {
        struct autocluster *autocluster = cycle->autoclusters[i];

        autoclusters_prefetch(cycle->autoclusters, cycle->autocluster_count, i);
        if (autocluster->idle_jobs > 0 && autocluster->reason == NULL)
            autocluster_blame(cycle, autocluster, judge_within_account(&findings, autocluster));
    }
    vec_free(&findings.draining);
}
