/* explain_group.c - a group's pledge, demand, allocation and use, and what explains each
 * difference. */
#include "negotiator/explain/idle_table.h"

/* Less than this is rounding. */
#define NOTABLE 1.0

static void explain_pledge(struct answer *answer, const struct group *group)
{
    const struct group_node *node = group->node;
    double repaid = group->quota.subtree - group->pledge.subtree;

    if (group->parent == NULL)
        conclude(answer, "Its pledge is the whole pool.");
    else if (node->quota == 0)
        conclude(answer, "It has no quota, so it runs only on surplus.");
    else if (node->is_dynamic)
        conclude(answer, "Its pledge is the fraction %g of what static quotas leave of %s's %.10g.",
                 node->quota, group->parent->parent ? group->parent->node->name : "the pool",
                 tidy(group->parent->pledge.subtree));
    else if (node->quota - group->pledge.subtree >= NOTABLE)
        conclude(answer, "Its quota of %.10g is scaled down, since its parent has less to give.",
                 node->quota);
    if (repaid >= NOTABLE)
        conclude(answer,
                 "Its quota is raised by %.10g, to repay the %.10g core-hours that it fell short.",
                 tidy(repaid), tidy(group->debt / 3600));
    else if (repaid <= -NOTABLE)
        conclude(answer, "Its quota is lowered by %.10g, while other groups are repaid.",
                 tidy(-repaid));
}

/* The nearest group, from this one up, that takes no surplus. NULL if there is none. */
static const struct group *closed_ancestor(const struct group *group)
{
    for (; group->parent != NULL; group = group->parent) {
        if (!group->node->accepts_surplus || group->surplus_closed)
            return group;
    }
    return NULL;
}

static void explain_allocation(struct answer *answer, const struct group *group)
{
    double unmet = group->demand.subtree - group->owed.subtree;
    const struct group *closed = closed_ancestor(group);

    if (group->paused)
        conclude(answer, "Matching is paused for it, so its idle jobs are no demand.");
    if (group->quota.subtree - group->demand.subtree >= NOTABLE)
        conclude(answer,
                 "It asks for %.10g less than its pledge, and the rest is surplus for others.",
                 tidy(group->quota.subtree - group->demand.subtree));
    if (group->owed.subtree - group->quota.subtree >= NOTABLE)
        conclude(answer, "It is allocated %.10g beyond its pledge, from what others leave.",
                 tidy(group->owed.subtree - group->quota.subtree));
    if (unmet < NOTABLE)
        return;
    if (group->node->autoregroup)
        conclude(answer, "By autoregroup, its submitters also compete for what all groups leave.");
    if (closed != NULL)
        conclude(answer, "%.10g of its demand is not allocated: %s %s.", tidy(unmet),
                 closed->node->name,
                 closed->surplus_closed ? "is kept from the surplus while wider jobs wait"
                                        : "does not accept surplus");
    else if (group->quota.subtree - group->owed.subtree >= NOTABLE)
        conclude(answer,
                 "%.10g of its demand is not allocated: its subgroups with demand are at "
                 "their quotas, or its parent has less than its children are pledged.",
                 tidy(unmet));
    else
        conclude(answer, "%.10g of its demand is not allocated: no surplus is left for it.",
                 tidy(unmet));
}

/* The group outside this one that is furthest past its allocation, or NULL. */
static const struct group *main_overrunner(const struct cycle *cycle, const struct group *group)
{
    const struct group *worst = NULL;
    double most = NOTABLE;

    for (const struct group *other = cycle->groups; other < cycle->groups + cycle->group_count;
         other++) {
        bool is_inside = other >= group && other < group + group->node->size;

        if (!is_inside && other->used.own - other->owed.own >= most) {
            most = other->used.own - other->owed.own;
            worst = other;
        }
    }
    return worst;
}

static void explain_use(struct answer *answer, const struct group *group)
{
    double unused = group->owed.subtree - group->used.subtree;
    const struct group *other = main_overrunner(answer->cycle, group);

    if (unused <= -NOTABLE)
        conclude(answer,
                 "It uses %.10g more than its allocation. Quotas evict nobody, so that falls as "
                 "jobs end.",
                 tidy(-unused));
    if (unused < NOTABLE)
        return;
    conclude(answer,
             "It uses %.10g less than its allocation, for the reasons that its idle jobs give.",
             tidy(unused));
    if (other != NULL)
        conclude(answer, "%s holds %.10g more than its own allocation.", other->node->name,
                 tidy(other->used.own - other->owed.own));
}

static bool is_in_group(const struct cycle *cycle, const struct outcome *outcome,
                        const void *sought)
{
    const struct group *group = sought;
    const struct group *own = outcome->submitter != NO_SUBMITTER
                                  ? cycle->submitters[outcome->submitter]->group
                                  : cycle->groups;

    return own >= group && own < group + group->node->size;
}

static void show_figures(struct answer *answer, const struct group *group)
{
    say(answer, "%10.10g %10.10g %10.10g %10.10g  %s", tidy(group->pledge.subtree),
        tidy(group->demand.subtree), tidy(group->owed.subtree), tidy(group->used.subtree),
        group->node->name);
}

bool explain_group(struct answer *answer, const char *subject)
{
    const struct group_figures *figures = decision_group(answer->cycle->decision, subject);
    struct group *group;

    if (figures == NULL)
        return false;
    group = &answer->cycle->groups[figures - answer->cycle->decision->groups.items];
    say_heading(answer, "group", group->node->name);
    say_gap(answer);
    say(answer, "%10s %10s %10s %10s", "Pledge", "Demand", "Allocated", "In use");
    show_figures(answer, group);
    children_foreach (child, group)
        show_figures(answer, child);
    say_gap(answer);
    explain_pledge(answer, group);
    explain_allocation(answer, group);
    explain_use(answer, group);
    json_object_update_new(answer->json,
                           json_pack("{sf sf sf sf so}", "pledge", group->pledge.subtree, "demand",
                                     group->demand.subtree, "allocated", group->owed.subtree,
                                     "used", group->used.subtree, "idle",
                                     show_idle_jobs(answer, is_in_group, group)));
    return true;
}
