/*
 * group.h - an accounting group during one cycle. Figures are in slot weight unless they say so.
 * Each block of fields names the one file that writes it.
 */
#ifndef ALLOT_NEGOTIATOR_SHARES_GROUP_H
#define ALLOT_NEGOTIATOR_SHARES_GROUP_H

#include "negotiator/shares/group_tree.h"
#include "negotiator/shares/weight.h"

/* A figure for a group's own submitters, and the same for its whole subtree. */
struct group_total {
    double own;
    double subtree;
};

struct group {
    /* cycle.c */
    const struct group_node *node;
    struct group *parent;      /* NULL for the root */
    const char *reported_name; /* in the decision */
    bool paused;

    /* pool_usage.c */
    struct submitter **members;
    size_t member_count;
    struct group_total used;     /* as the cycle goes */
    struct group_total reserved; /* see struct submitter */
    double matched;

    /* demand.c */
    struct group_total demand; /* running and idle */
    uint64_t idle_jobs;
    double idle_cores;

    /* quota.c */
    struct group_total pledge;    /* the quota by the knobs */
    struct group_total quota;     /* the same, until the pledge policy shifts it to repay debts */
    struct group_total allocated; /* in this round */

    /* rounds.c */
    struct group_total owed; /* allocated in the first round, while all demand counts */
    double wanted;           /* its own demand in this round */
    double sort_key;         /* before the first match */
    double limit;            /* how far its own load may go in this round */
    double cap;              /* how far the subtree's load may ever go */
    bool wants_more;         /* in the last round a job had a slot, but `limit` stopped it */
    struct pie *pie;         /* in this round; NULL if nobody in it waits */

    /* group_order.c */
    double pace; /* how far its own load may go for the moment */

    double debt;            /* the pledge policy; in weight-seconds */
    double repayment_bound; /* the same; the greatest part of its pledge that its quota can gain */
    bool surplus_closed;    /* the surplus switch */
};

static inline double group_own_load(const struct group *group)
{
    return group->used.own + group->reserved.own;
}

static inline double group_load(const struct group *group)
{
    return group->used.subtree + group->reserved.subtree;
}

/* What preemption and reserved room may win for the group's own submitters. */
static inline double group_entitlement(const struct group *group)
{
    return fmax(group->owed.own, group->quota.own);
}

/* The first group past its subtree: a cycle's groups lie in one array, as the tree's nodes do. */
static inline struct group *group_after(struct group *group)
{
    return group + group->node->size;
}

/* Declares `child`. */
#define children_foreach(child, of)                                                                \
    for (struct group *child = (of) + 1; /* NOLINT(bugprone-macro-parentheses): a declaration */   \
         (child) < group_after(of); (child) = group_after(child))

#endif
