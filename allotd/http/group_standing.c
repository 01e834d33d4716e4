#include "allotd/http/group_standing.h"

#include <math.h>

double group_shortfall(const struct group_figures *group)
{
    return fmin(group->subtree_quota, group->subtree_demand) - group->subtree_used;
}

bool group_is_short(const struct group_figures *group)
{
    return group_shortfall(group) >= 1;
}

const char *group_standing(const struct group_figures *group)
{
    if (group->paused)
        return "paused";
    if (group->subtree_demand == 0)
        return "no demand";
    if (group_is_short(group))
        return "short of its pledge";
    if (group->subtree_used - group->subtree_quota >= 1)
        return "using surplus";
    return group->subtree_demand < group->subtree_quota ? "has all it wants" : "at its pledge";
}

/* Of those that lack nothing, the ones that use most come first. */
static int compare_groups(const void *left, const void *right)
{
    const struct group_figures *a = *(const struct group_figures *const *)left;
    const struct group_figures *b = *(const struct group_figures *const *)right;
    int order = COMPARE(fmax(group_shortfall(b), 0), fmax(group_shortfall(a), 0));

    if (order == 0)
        order = COMPARE(b->subtree_used, a->subtree_used);
    return order != 0 ? order : strcmp(a->name, b->name);
}

groupvec groups_by_shortfall(const struct decision *decision)
{
    groupvec groups = { 0 };

    for (size_t i = 1; i < decision->groups.count; i++)
        vec_push(&groups, &decision->groups.items[i]);
    vec_sort(&groups, compare_groups);
    return groups;
}

bool weights_are_cores(const struct decision *decision)
{
    const double rounding = 0.01;
    bool are_cores = fabs(decision->pool_weight - decision->pool_cores) < rounding;

    vec_foreach (submitter, &decision->submitters)
        are_cores &= fabs(submitter->used.weight - submitter->used.cores) < rounding;
    return are_cores;
}
