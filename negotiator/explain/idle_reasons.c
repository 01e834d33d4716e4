#include "negotiator/explain/idle_reasons.h"

#include "negotiator/explain/free_room.h"
#include "negotiator/match/availability.h"
#include "negotiator/shares/demand.h"
#include "negotiator/shares/pool_usage.h"
#include "negotiator/shares/quota.h"
#include "negotiator/shares/reservation.h"
#include "pool/attr_names.h"

enum {
    RESERVATIONS_EXAMINED_MAX = 32, /* for the one that is in a job's way */
    UNAVAILABLE_LOOKS_MAX = 100000, /* pairs of a job that matches nothing and such a slot */
    FREE_ROOM_LOOKS_MAX = 2000,
};

struct unavailable_slot {
    const struct slot_facts *facts;
    enum availability availability;
};

struct pool_findings {
    struct cycle *cycle;
    struct free_room room;
    size_t waiting_groups;
    size_t *waiting_members; /* by the index of a group */
    VEC(struct unavailable_slot) unavailable;
    bool knows_unavailable;
    size_t unavailable_looks;
    struct slot_search search;           /* for the last autocluster that was judged */
    VEC(struct unmatched_job) unmatched; /* in the order of their autoclusters; may be none */
    size_t next_unmatched;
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

static int compare_unavailable(const void *left, const void *right)
{
    const struct unavailable_slot *a = left, *b = right;

    return a->availability != b->availability ? COMPARE(a->availability, b->availability)
                                              : strverscmp(a->facts->name, b->facts->name);
}

static void list_unavailable(struct pool_findings *findings)
{
    struct match_index *index = findings->cycle->index;
    struct slot_list whole = match_index_whole_slots(index);

    for (size_t i = 0; i < whole.count; i++) {
        struct unavailable_slot slot = { match_index_slot(index, whole.ids[i]),
                                         slot_availability(index, whole.ids[i]) };

        if (slot.availability != SLOT_AVAILABLE)
            vec_push(&findings->unavailable, slot);
    }
    vec_sort(&findings->unavailable, compare_unavailable);
    findings->knows_unavailable = true;
}

/* For a job that no slot takes as things are. */
static bool awaits_unavailable_slot(struct pool_findings *findings, struct reason *reason)
{
    static const enum reason_kind kinds[] = { [SLOT_DISCONNECTED] = REASON_DISCONNECTED,
                                              [SLOT_DRAINING] = REASON_DRAINING,
                                              [SLOT_REFUSING] = REASON_REFUSING };

    if (!findings->knows_unavailable)
        list_unavailable(findings);
    vec_foreach (slot, &findings->unavailable) {
        if (findings->unavailable_looks++ >= UNAVAILABLE_LOOKS_MAX)
            return false;
        if (!slot_suits_if_available(findings->cycle->index, &findings->search.query,
                                     slot->facts->id))
            continue;
        *reason = (struct reason){ kinds[slot->availability], slot->facts->name,
                                   .since = ad_int(slot->facts->ad, ATTR_DISCONNECTED_SINCE, 0) };
        return true;
    }
    return false;
}

static struct reason reason_of(enum reason_kind kind, const char *subject, double used,
                               double limit, double needed)
{
    return (struct reason){ kind, subject, used, limit, .needed = needed };
}

static struct reason limit_reason(const struct limit_use *use)
{
    const struct limit *limit = use->limit;

    return reason_of(REASON_CONCURRENCY_LIMIT, limit->name, limit->running + limit->matched,
                     limit->cap, use->weight);
}

static struct reason ceiling_reason(const struct submitter *submitter, double weight)
{
    return reason_of(REASON_CEILING, submitter->name, submitter_load(submitter),
                     submitter->account.ceiling, weight);
}

static struct reason bound_reason(struct quota_bound bound, double weight)
{
    const struct group *group = bound.group;

    if (bound.is_closed_surplus)
        return reason_of(REASON_SURPLUS_CLOSED, group->node->name, group_own_load(group),
                         group->quota.own, weight);
    return reason_of(REASON_QUOTA, group->node->name, group_load(group), group->cap, weight);
}

/* Without strict quotas, the subgroups may be pledged more than the whole, and then use it. */
static double hard_pledge(const struct cycle *cycle, const struct group *group)
{
    double parts = 0;

    for (size_t i = 0; !cycle->rules->groups.is_strict && i < group->node->size; i++)
        parts += group[i].pledge.own;
    return fmax(group->pledge.subtree, parts);
}

/* Names the least of the quotas, of the group and its ancestors, that can never hold the weight. */
static bool exceeds_whole_quota(const struct cycle *cycle, const struct group *group, double weight,
                                struct reason *reason)
{
    double least = INFINITY, stretch = 1 + group->repayment_bound;

    if (group->node->autoregroup)
        return false;
    for (; group->parent != NULL; group = group->parent) {
        double pledge = group->node->accepts_surplus ? INFINITY : hard_pledge(cycle, group);

        if (pledge < least && !weight_fits(weight, pledge * stretch)) {
            least = pledge;
            *reason = reason_of(REASON_QUOTA, group->node->name, group_load(group), pledge, weight);
        }
    }
    return isfinite(least);
}

/* The bounds that would stop the job even if nothing else ran. */
static bool exceeds_whole_bound(const struct cycle *cycle, const struct autocluster *autocluster,
                                struct reason *reason)
{
    const struct job_needs *needs = &autocluster->needs;
    const struct submitter *submitter = needs->submitter;
    const struct limit_use *excess = NULL;
    double weight = fmin(needs->weight, autocluster->weight);

    for (size_t i = needs->limits.count; i-- > 0;) {
        if (!weight_fits(needs->limits.items[i].weight, needs->limits.items[i].limit->cap))
            excess = &needs->limits.items[i];
    }
    if (excess != NULL)
        *reason = limit_reason(excess);
    else if (submitter->account.ceiling >= 0 && !weight_fits(weight, submitter->account.ceiling))
        *reason = ceiling_reason(submitter, weight);
    else if (!exceeds_whole_quota(cycle, submitter->group, weight, reason))
        return false;
    reason->is_never = true;
    return true;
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
        *reason = ceiling_reason(submitter, autocluster->weight);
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
        return reason_of(REASON_QUOTA, group->node->name, group->used.own, group_entitlement(group),
                         autocluster->weight);
    if (findings->waiting_members[submitter->group_index] > 1 &&
        !share_fits(autocluster->weight, submitter->share - submitter->used.weight))
        return reason_of(REASON_PRIORITY, submitter->name, submitter->used.weight, submitter->share,
                         autocluster->weight);
    return (struct reason){ .kind = REASON_POOL_FULL };
}

static struct slot_search *search_for(struct pool_findings *findings,
                                      struct autocluster *autocluster)
{
    struct slot_search *search = &findings->search;

    if (search->autocluster != NULL &&
        search->autocluster->needs.submitter == autocluster->needs.submitter)
        slot_search_switch(search, autocluster);
    else
        slot_search_init(search, findings->cycle, autocluster, false);
    return search;
}

static bool needs_reason(const struct autocluster *autocluster)
{
    return autocluster->idle_jobs > 0 && autocluster->reason == NULL;
}

/* It is not known to match a slot, nor is a cause remembered. */
static bool may_need_diagnosis(struct cycle *cycle, struct autocluster *autocluster)
{
    return needs_reason(autocluster) &&
           (autocluster->idle_search == SEARCH_NO_MATCH ||
            autocluster->idle_search == SEARCH_FOUND) &&
           !match_index_may_recall(cycle->index, &autocluster->memo);
}

static void list_unmatched(struct pool_findings *findings)
{
    struct cycle *cycle = findings->cycle;
    const struct ad_binding **bindings =
        arena_alloc(cycle->scratch, cycle->submitter_count, sizeof(const struct ad_binding *));

    vec_reserve(&findings->unmatched, cycle->autocluster_count);
    for (size_t i = 0; i < cycle->autocluster_count; i++) {
        struct autocluster *autocluster = cycle->autoclusters[i];
        const struct job_query *query;
        size_t submitter;

        autoclusters_prefetch(cycle->autoclusters, cycle->autocluster_count, i);
        if (!may_need_diagnosis(cycle, autocluster))
            continue;
        query = &search_for(findings, autocluster)->query;
        submitter = autocluster->needs.submitter->index;
        if (bindings[submitter] == NULL)
            bindings[submitter] = arena_copy(cycle->scratch, query->job.bindings,
                                             query->job.count * sizeof(struct ad_binding));
        vec_push(&findings->unmatched,
                 (struct unmatched_job){ query->job, query->memo, .protocols = query->protocols });
        vec_last(&findings->unmatched).job.bindings = bindings[submitter];
    }
}

static void diagnose_on_threads(struct pool_findings *findings)
{
    struct match_index *index = findings->cycle->index;

    if (match_index_would_use_threads(index, findings->cycle->autocluster_count))
        list_unmatched(findings);
    if (match_index_would_use_threads(index, findings->unmatched.count))
        match_index_diagnose(index, findings->unmatched.items, findings->unmatched.count);
}

/* Call it for each autocluster in turn. NULL unless the threads have an answer. */
static const struct diagnosis *take_diagnosis(struct pool_findings *findings,
                                              const struct autocluster *autocluster)
{
    const struct unmatched_job *job;

    if (findings->next_unmatched == findings->unmatched.count)
        return NULL;
    job = &findings->unmatched.items[findings->next_unmatched];
    if (job->memo != &autocluster->memo)
        return NULL;
    findings->next_unmatched++;
    return job->is_diagnosed ? &job->diagnosis : NULL;
}

/* The most lasting cause comes first: mending a later one would not start the job. */
static struct reason judge(struct pool_findings *findings, struct autocluster *autocluster,
                           const struct diagnosis *diagnosis)
{
    struct cycle *cycle = findings->cycle;
    enum search_result result = autocluster->idle_search;
    enum mismatch mismatch = MISMATCH_BUSY;
    struct placement placement;
    struct slot_search *search = search_for(findings, autocluster);
    struct reason reason = { 0 };

    if (cycle->usage->slot_count == 0)
        return (struct reason){ .kind = REASON_NO_SLOTS };
    if (result != SEARCH_NO_MATCH && result != SEARCH_RESERVED)
        result = match_index_find(cycle->index, &search->query, &placement);
    if (result == SEARCH_NO_MATCH)
        mismatch = diagnosis != NULL ? diagnosis->mismatch
                                     : match_index_mismatch(cycle->index, &search->query);
    if (mismatch == MISMATCH_REJECTED && awaits_unavailable_slot(findings, &reason)) {
        exceeds_whole_bound(cycle, autocluster, &reason);
        return reason;
    }
    if (finds_no_slot_at_all(mismatch, &reason) ||
        exceeds_whole_bound(cycle, autocluster, &reason) ||
        meets_hard_bound(autocluster, result == SEARCH_REFUSED ? &search->refusing_limit : NULL,
                         &reason))
        return reason;
    if (result == SEARCH_RESERVED)
        return reserved_reason(search);
    if (result == SEARCH_BACKED_OFF)
        return back_off_reason(search);
    if (mismatch == MISMATCH_FRAGMENTED)
        return free_room_reason(&findings->room, search);
    return busy_reason(findings, autocluster);
}

static struct reason judge_within_account(struct pool_findings *findings,
                                          struct autocluster *autocluster)
{
    const struct diagnosis *diagnosis = take_diagnosis(findings, autocluster);
    struct work_account *work = autocluster->needs.work;
    struct reason reason = { 0 };

    if (!work_account_is_overdrawn(work))
        reason = judge(findings, autocluster, diagnosis);
    return work_account_is_overdrawn(work) ? work_account_reason(work) : reason;
}

void idle_reasons_settle(struct cycle *cycle)
{
    struct pool_findings findings = {
        .cycle = cycle,
        .room.looks_left = FREE_ROOM_LOOKS_MAX,
        .waiting_members = arena_alloc(cycle->scratch, cycle->group_count, sizeof(size_t)),
    };

    for (size_t i = 0; i < cycle->submitter_count; i++) {
        const struct submitter *submitter = cycle->submitters[i];

        if (submitter->idle_jobs > 0 && findings.waiting_members[submitter->group_index]++ == 0)
            findings.waiting_groups++;
    }
    diagnose_on_threads(&findings);
    for (size_t i = 0; i < cycle->autocluster_count; i++) {
        struct autocluster *autocluster = cycle->autoclusters[i];

        autoclusters_prefetch(cycle->autoclusters, cycle->autocluster_count, i);
        if (needs_reason(autocluster))
            autocluster_blame(cycle, autocluster, judge_within_account(&findings, autocluster));
    }
    vec_free(&findings.unmatched);
    vec_free(&findings.unavailable);
    free_room_free(&findings.room);
}
