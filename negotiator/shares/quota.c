#include "negotiator/shares/quota.h"

#include "negotiator/shares/fair_division.h"

/* Cuts the group's pledge among its children, and leaves it the rest as its own. */
static void divide_pledge(struct group *group, bool allows_oversubscription)
{
    double total = group->pledge.subtree;
    double static_sum = 0;
    double dynamic_sum = 0;
    double rest = total;

    if (total <= 0)
        return;
    children_foreach (child, group) {
        if (child->node->is_dynamic)
            dynamic_sum += child->node->quota;
        else
            static_sum += child->node->quota;
    }

    double static_scale = allows_oversubscription || static_sum <= total ? 1 : total / static_sum;
    double dynamic_scale = fmax(0, total - static_sum) / fmax(1, dynamic_sum);

    children_foreach (child, group) {
        child->pledge.subtree =
            child->node->quota * (child->node->is_dynamic ? dynamic_scale : static_scale);
        rest -= child->pledge.subtree;
    }
    /* HTCondor leaves an oversubscribed parent all of its total, and so counts it twice. */
    group->pledge.own = rest > WEIGHT_SLACK ? rest : 0;
}

void quota_assign(struct cycle *cycle, double pool_weight)
{
    cycle->groups[0].pledge.subtree = pool_weight;
    for (size_t i = 0; i < cycle->group_count; i++) {
        divide_pledge(&cycle->groups[i], cycle->rules->groups.allows_oversubscription);
        cycle->groups[i].quota = cycle->groups[i].pledge;
    }
}

/* By the index of a group. */
struct balance {
    double own_need;
    double need; /* its own, and that of the descendants that surplus can reach */
    double surplus;
    size_t child_count;
};

struct allocation {
    struct cycle *cycle;
    struct balance *balances;
};

static struct balance *balance_of(const struct allocation *allocation, const struct group *group)
{
    return &allocation->balances[group - allocation->cycle->groups];
}

/*
 * Fills the shares from `total` in proportion to their quotas, and then those without a quota
 * equally. Each one's part is left in its `low`.
 */
static void split_surplus(struct share *takers, size_t count, double total, struct arena *scratch)
{
    for (int pass = 0; pass < 2; pass++) {
        double level = division_level(takers, count, total, scratch);

        for (size_t i = 0; i < count; i++) {
            takers[i].low = share_at(&takers[i], level);
            takers[i].proportion = takers[i].proportion > 0 ? 0 : 1;
        }
    }
}

/* Hands `surplus`, which is at most the group's need, to its own jobs and its children. */
static void pass_down(const struct allocation *allocation, struct group *group, double surplus)
{
    struct balance *balance = balance_of(allocation, group);
    struct arena *scratch = allocation->cycle->scratch;
    struct share *takers = arena_alloc(scratch, balance->child_count + 1, sizeof(*takers));
    size_t count = 0;

    takers[count++] = (struct share){ .proportion = group->quota.own, .high = balance->own_need };
    children_foreach (child, group) {
        double need = child->node->accepts_surplus ? balance_of(allocation, child)->need : 0;

        takers[count++] = (struct share){ .proportion = child->quota.subtree, .high = need };
    }
    split_surplus(takers, count, surplus, scratch);

    group->allocated.own += takers->low;
    balance->own_need = fmax(0, balance->own_need - takers->low);
    balance->need = fmax(0, balance->need - surplus);
    children_foreach (child, group) {
        if ((++takers)->low > 0)
            pass_down(allocation, child, takers->low);
    }
}

/* Its children are settled already, so siblings have had a subtree's surplus before cousins. */
static void settle(const struct allocation *allocation, struct group *group)
{
    struct balance *balance = balance_of(allocation, group);

    group->allocated.own = fmin(group->wanted, group->quota.own);
    balance->own_need = group->surplus_closed ? 0 : group->wanted - group->allocated.own;
    balance->need += balance->own_need;
    balance->surplus += group->quota.own - group->allocated.own;

    double taken = fmin(balance->surplus, balance->need);

    if (taken > 0)
        pass_down(allocation, group, taken);
    if (group->parent == NULL)
        return;

    struct balance *above = balance_of(allocation, group->parent);

    above->child_count++;
    above->surplus += balance->surplus - taken;
    if (group->node->accepts_surplus)
        above->need += balance->need;
}

void quota_allocate(struct cycle *cycle)
{
    struct allocation allocation = {
        .cycle = cycle,
        .balances = arena_alloc(cycle->scratch, cycle->group_count, sizeof(struct balance)),
    };

    for (size_t i = cycle->group_count; i-- > 0;) {
        cycle->groups[i].allocated.subtree = 0;
        settle(&allocation, &cycle->groups[i]);
    }
    for (size_t i = cycle->group_count; i-- > 0;) {
        struct group *group = &cycle->groups[i];

        group->allocated.subtree += group->allocated.own;
        if (group->parent != NULL)
            group->parent->allocated.subtree += group->allocated.subtree;
    }
}

struct quota_bound quota_hard_bound(const struct group *group)
{
    struct quota_bound tightest = { .room = INFINITY, .group = group };

    if (group->surplus_closed)
        tightest = (struct quota_bound){ group->quota.own - group_own_load(group), group, true };
    for (; group != NULL; group = group->parent) {
        double room = group->cap - group_load(group);

        if (room < tightest.room)
            tightest = (struct quota_bound){ .room = room, .group = group };
    }
    return tightest;
}
