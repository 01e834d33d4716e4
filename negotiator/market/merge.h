/*
 * merge.h - making room in a partitionable slot by evicting several of its dynamic slots.
 *
 * Only a slot that would accept the job if it were free is considered. Ranks see it as it is.
 */
#ifndef ALLOT_NEGOTIATOR_MARKET_MERGE_H
#define ALLOT_NEGOTIATOR_MARKET_MERGE_H

#include "negotiator/market/eviction.h"

static inline bool listing_can_be_merged(const struct listing *listing)
{
    return listing->is_evictable && !listing->is_leaving && !listing_is_gone(listing);
}

/* Whether victims of this cycle may free more than those who evict them need. */
static inline bool listing_is_releasing(const struct listing *parent)
{
    return parent->dealings != NULL && parent->dealings->has_victims;
}

/* Spares a merge the look at a dynamic slot that cannot be evicted. It may let any slot pass. */
typedef bool victim_filter(void *context, const struct listing *listing);

/* Weighs such a slot, with as few of its dynamic slots evicted as make the job match. */
void choice_weigh_merge(struct choice *choice, const struct listing *parent, victim_filter *filter,
                        void *context);
/* No merge that frees `taken`, which may be NULL, evicts less weight. INFINITY if none can. */
double merge_evicts_at_least(const struct market *market, const struct listing *parent,
                             const struct amounts *taken);

#endif
