/* quota.h - quotas, which go down the tree from the size of the pool. */
#ifndef ALLOT_NEGOTIATOR_SHARES_QUOTA_H
#define ALLOT_NEGOTIATOR_SHARES_QUOTA_H

#include "negotiator/shares/cycle_state.h"

/* Sets each group's `pledge`, and its `quota` to the same. */
void quota_assign(struct cycle *cycle, double pool_weight);

/* Gives each group its `quota` as far as it has `wanted` it, and then what others leave. */
void quota_allocate(struct cycle *cycle);

/* The bounds that no match may pass. */

struct quota_bound {
    double room;               /* may be negative, or INFINITY */
    const struct group *group; /* that sets it */
    bool is_closed_surplus;    /* the bound is the group's own quota, and not its cap */
};

/* The tightest of the bounds on the own submitters of `group`. */
struct quota_bound quota_hard_bound(const struct group *group);

#endif
