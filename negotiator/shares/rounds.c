#include "negotiator/shares/rounds.h"

#include "negotiator/shares/autocluster_cache.h"
#include "negotiator/shares/group_order.h"
#include "negotiator/shares/overdue.h"
#include "negotiator/shares/pie.h"
#include "negotiator/shares/quota.h"

/* Room is reserved only for what a group is owed, and so only in the first round. */
enum {
    FIRST_ROUND_WAYS = WAY_IDLE | WAY_EVICT | WAY_RESERVE,
    LATER_WAYS = WAY_IDLE | WAY_EVICT,
};

static double pool_size(const struct cycle *cycle)
{
    return cycle->groups->pledge.subtree;
}

/* Repayment may raise a hard quota, but never lowers it. */
static double hard_quota(const struct group *group)
{
    return fmax(group->quota.subtree, group->pledge.subtree);
}

static double strict_cap(const struct cycle *cycle, const struct group *group)
{
    if (group->node->accepts_surplus || !cycle->rules->groups.is_strict)
        return INFINITY;
    return fmax(hard_quota(group), group->node->is_dynamic ? 0 : group->node->quota);
}

void rounds_prepare(struct cycle *cycle)
{
    for (size_t i = 0; i < cycle->group_count; i++)
        cycle->groups[i].wanted = cycle->groups[i].demand.own;
    quota_allocate(cycle);
    for (size_t i = 0; i < cycle->group_count; i++) {
        struct group *group = &cycle->groups[i];

        group->owed = group->allocated;
        group->cap = strict_cap(cycle, group);
        group->sort_key = cycle->rules->groups.sorts_flat ? order_own_key(cycle, group)
                                                          : order_subtree_key(cycle, group);
        if (group->member_count > 0)
            pie_assign_shares(cycle, group);
    }
}

static void open_pies(struct cycle *cycle, unsigned ways)
{
    /* With autoregroup the root's own submitters compete with the others, at the end. */
    size_t first = cycle->rules->tree.has_autoregroup ? 1 : 0;

    for (size_t i = first; i < cycle->group_count; i++) {
        struct group *group = &cycle->groups[i];
        struct pie_plan plan = {
            .members = group->members,
            .member_count = group->member_count,
            .size = isfinite(group->limit) ? fmin(group->limit, pool_size(cycle)) : INFINITY,
            .ways = ways,
        };

        group->pie = group->idle_jobs > 0 ? pie_open(cycle, &plan) : NULL;
    }
}

static void serve_groups(struct cycle *cycle, unsigned ways)
{
    const struct group_rules *rules = &cycle->rules->groups;

    open_pies(cycle, ways);
    if (rules->sorts_flat)
        order_serve_flat(cycle);
    else
        order_serve_by_level(cycle, ways == FIRST_ROUND_WAYS && rules->sort_key == NULL);
    for (size_t i = 0; i < cycle->group_count; i++) {
        struct group *group = &cycle->groups[i];

        group->wants_more = group->pie != NULL && pie_wants_more(group->pie);
        pie_close(group->pie);
        group->pie = NULL;
    }
}

/* No quota binds this pie, so it leaves nothing that its members could take in a later round. */
static void serve_regrouped(struct cycle *cycle)
{
    struct submitter **members =
        arena_alloc(cycle->scratch, cycle->submitter_count, sizeof(*members));
    struct pie_plan plan = {
        .members = members, .size = pool_size(cycle), .ways = FIRST_ROUND_WAYS, .is_regrouped = true
    };

    for (size_t i = 0; i < cycle->submitter_count; i++) {
        const struct group *group = cycle->submitters[i]->group;

        if (group->parent == NULL || group->node->autoregroup)
            members[plan.member_count++] = cycle->submitters[i];
    }

    struct pie *pie = pie_open(cycle, &plan);

    while (pie != NULL && pie_serve(pie))
        continue;
    pie_close(pie);
}

static void serve_round(struct cycle *cycle, unsigned ways)
{
    /* Demand is only an estimate, so a group that wants less than its quota may still reach it. */
    for (size_t i = 0; i < cycle->group_count; i++)
        cycle->groups[i].limit = fmax(cycle->groups[i].allocated.own, cycle->groups[i].quota.own);
    if (ways == FIRST_ROUND_WAYS)
        overdue_serve(cycle);
    serve_groups(cycle, ways);
}

static bool anyone_wants_more(const struct cycle *cycle)
{
    for (size_t i = 0; i < cycle->group_count; i++) {
        if (cycle->groups[i].wants_more)
            return true;
    }
    return false;
}

/* A group that did not use its allocation wants only what it has. False if all used theirs. */
static bool withdraw_unused_demand(struct cycle *cycle)
{
    bool withdrawn = false;

    for (size_t i = 0; i < cycle->group_count; i++) {
        struct group *group = &cycle->groups[i];

        if (!weight_fits(group->allocated.own, group->used.own)) {
            group->wanted = group->used.own;
            withdrawn = true;
        }
    }
    return withdrawn;
}

/* With a set number of rounds, an allocation that found no use is not for others to take. */
static void forfeit_unused(struct cycle *cycle)
{
    for (size_t i = 0; i < cycle->group_count; i++) {
        struct group *group = &cycle->groups[i];
        double unused =
            group->wants_more ? 0 : fmax(0, group->allocated.own - group_own_load(group));

        for (struct group *above = group->parent; above != NULL; above = above->parent)
            above->cap -= unused;
    }
}

/*
 * Allocations are fractions and jobs are whole, so the rounds leave crumbs that HTCondor loses.
 * Here only the quotas of groups that refuse surplus bind.
 */
static void serve_leftovers(struct cycle *cycle)
{
    const struct share_rules *rules = cycle->rules;
    struct group *root = cycle->groups;

    for (struct group *group = root; group < group_after(root); group++) {
        group->limit = INFINITY;
        if (!group->node->accepts_surplus)
            group->cap = fmin(group->cap, fmax(hard_quota(group), group->allocated.subtree));
    }
    if (rules->groups.rounds_are_final || rules->match->pool_size_constraint != NULL)
        root->cap = fmax(pool_size(cycle), root->allocated.subtree);
    if (rules->groups.rounds_are_final)
        forfeit_unused(cycle);
    serve_groups(cycle, LATER_WAYS);
}

void rounds_serve(struct cycle *cycle)
{
    serve_round(cycle, FIRST_ROUND_WAYS);
    if (cycle->rules->tree.has_autoregroup)
        serve_regrouped(cycle);
    for (int64_t round = 1; round < cycle->rules->groups.rounds && anyone_wants_more(cycle) &&
                            withdraw_unused_demand(cycle);
         round++) {
        quota_allocate(cycle);
        serve_round(cycle, LATER_WAYS);
    }
    if (anyone_wants_more(cycle))
        serve_leftovers(cycle);
}
