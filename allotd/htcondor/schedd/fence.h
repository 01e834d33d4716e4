/*
 * fence.h - keeping a schedd to the jobs that a match was made for.
 *
 * A schedd that claims a partitionable slot is handed its leftovers, and claims those for more
 * jobs until none fits. Before it looks for a job for any slot, it evaluates the slot's
 * RestrictToAuthenticatedIdentity, and if that is true it finds none. That attribute is one of the
 * few that it carries from the match ad into the startd's later ads, as an expression. So the
 * expression can read what is left of the slot each time, and stop the chain at a budget.
 *
 * HTCondor does not document this. It is so in 23.0 to 25.13.
 */
#ifndef ALLOT_ALLOTD_HTCONDOR_SCHEDD_FENCE_H
#define ALLOT_ALLOTD_HTCONDOR_SCHEDD_FENCE_H

#include "classad/builder.h"

struct fence {
    size_t jobs;             /* that may start; 1 allows no leftovers */
    double first_cores;      /* what the first of them takes */
    double cores;            /* and all together */
    double widest_cores;     /* of any job that the schedd might start in their place */
    double free_cores;       /* in the slot's ad */
    int64_t newest_child_at; /* the greatest ChildEnteredCurrentState there; 0 if there is none */
    int64_t reuse_until;     /* by the schedd's clock; 0 leaves reuse to the startd */
};

/* False if a second job, were it the widest, could take cores that are not in the budget. */
bool fence_admits_leftovers(const struct fence *fence);
/* False for a slot that restricts its users itself, and for parallel jobs, which heed no fence. */
bool fence_is_possible(const struct ad *slot, const char *submitter);

/* Adds it to a match ad that inherits from `slot`. `owner` is the job's Owner. */
void fence_add(struct ad_builder *match_ad, const struct ad *slot, const char *owner,
               const struct fence *fence);

#endif
