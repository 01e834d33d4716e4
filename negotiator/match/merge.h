/*
 * merge.h - making room in a partitionable slot by evicting several of its dynamic slots.
 *
 * Only a slot that would accept the job if it were free is considered. Ranks see it as it is.
 */
#ifndef ALLOT_NEGOTIATOR_MATCH_MERGE_H
#define ALLOT_NEGOTIATOR_MATCH_MERGE_H

#include "negotiator/match/eviction.h"

static inline bool record_can_be_merged(const struct slot_record *record)
{
    return record->is_evictable && !record->is_leaving && !record_is_gone(record);
}

/* Whether victims of this cycle may free more than those who evict them need. */
static inline bool record_is_releasing(const struct slot_record *parent)
{
    return parent->use != NULL && parent->use->has_victims;
}

/* Spares a merge the look at a dynamic slot that cannot be evicted. It may let any slot pass. */
typedef bool victim_filter(void *context, const struct slot_record *record);

/* Weighs such a slot, with as few of its dynamic slots evicted as make the job match. */
void choice_weigh_merge(struct choice *choice, const struct slot_record *parent,
                        victim_filter *filter, void *context);
/* No merge that frees `taken`, which may be NULL, evicts less weight. INFINITY if none can. */
double merge_evicts_at_least(const struct match_index *index, const struct slot_record *parent,
                             const struct amounts *taken);

#endif
