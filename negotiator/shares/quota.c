#include "negotiator/shares/quota.h"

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
        divide_pledge(&cycle->groups[i], cycle->policy->groups.allows_oversubscription);
        cycle->groups[i].quota = cycle->groups[i].pledge;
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
