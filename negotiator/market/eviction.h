/* eviction.h - the rules by which a job takes a busy slot, or several. Nothing here is cached. */
#ifndef ALLOT_NEGOTIATOR_MARKET_EVICTION_H
#define ALLOT_NEGOTIATOR_MARKET_EVICTION_H

#include "negotiator/market/choice.h"

/* What the negotiator knows of a slot's incumbent, such as RemoteUserPrio. */
struct incumbent {
    struct ad_binding bindings[HOLDER_BINDINGS_MAX + 2]; /* and room for two of the slot's own */
    size_t count;
    bool may_lose_by_priority; /* unless PREEMPTION_REQUIREMENTS says otherwise */
};

void incumbent_describe(const struct bid *bid, const struct listing *listing,
                        struct incumbent *incumbent);
/* The slot as ranks and PREEMPTION_REQUIREMENTS see it. Valid until the next such call. */
struct ad_view incumbent_view(const struct market *market, struct incumbent *incumbent,
                              const struct listing *listing);

/* Whether the slot is offered by itself, rather than only through its parent. */
static inline bool listing_is_up_for_eviction(const struct listing *listing)
{
    return listing->is_evictable && !listing->is_only_merged && !listing_is_gone(listing);
}

/* As score_match(), with the ranks of preemption too. */
struct score score_eviction(const struct market *market, const struct listing *listing,
                            const struct ad_view *slot, const struct ad_view *job, enum rank end);

/* Weighs a busy slot that is known to match, if its job may be evicted. */
void choice_weigh_eviction(struct choice *choice, const struct listing *listing,
                           struct incumbent *incumbent);
/* Weighs the slot if it is busy and matches, and its job may be evicted. */
void choice_try_eviction(struct choice *choice, const struct listing *listing);

/* Spares a merge the look at a dynamic slot that cannot be evicted. It may let any slot pass. */
typedef bool victim_filter(void *context, const struct listing *listing);
/* Weighs a partitionable slot with as few of its dynamic slots evicted as make the job match. */
void choice_try_merge(struct choice *choice, const struct listing *parent, victim_filter *filter,
                      void *context);

#endif
