/*
 * merge.h - making room in a partitionable slot by evicting several of its dynamic slots.
 *
 * Only a slot that would accept the job if it were free is considered. Ranks see it as it is.
 */
#ifndef ALLOT_NEGOTIATOR_MATCH_MERGE_H
#define ALLOT_NEGOTIATOR_MATCH_MERGE_H

#include "negotiator/match/eviction.h"

/* A bound is this much wider than it would be if sums were exact. */
#define MERGE_ROUNDING (1 + 1e-9)

static inline bool record_can_be_merged(const struct slot_record *record)
{
    return record->is_evictable && !record->is_leaving && !record_is_gone(record);
}

/* Whether victims of this cycle may free more than those who evict them need. */
static inline bool record_is_releasing(const struct slot_record *parent)
{
    return parent->use != NULL && parent->use->has_victims;
}

/* What a merge has of a resource before it evicts anybody. */
static inline double merge_starts_from(const struct slot_record *parent, size_t resource)
{
    return record_free(parent)->of[resource] +
           (record_is_releasing(parent) ? parent->use->releasing.of[resource] : 0);
}

/* A dynamic slot that a merge may evict, if there turn out to be grounds. */
struct prospect {
    const struct slot_record *record;
    double current_rank;
    double cores;
    double preemption_rank;
};

typedef VEC(struct prospect) prospectvec;

/* Replaces the list. It depends on the query only through PREEMPTION_RANK. */
void merge_list_prospects(const struct choice *choice, const struct slot_record *parent,
                          prospectvec *prospects);

/* What a searcher knows already, which spares a merge work and never changes its outcome. */
struct merge_hints {
    /* As incumbent_describe() gives it, until the next call. May be NULL for a slot that is safe.
     */
    struct incumbent *(*incumbent_of)(void *context, const struct slot_record *record);
    void *context;
    const struct slot_demand *demand; /* if that is the same whatever is free; else NULL */
    double least_cores;               /* with fewer free, the job cannot match */
};

/* Weighs such a slot, with as few of its dynamic slots evicted as make the job match. */
void choice_weigh_merge(struct choice *choice, const struct slot_record *parent,
                        const prospectvec *prospects, const struct merge_hints *hints);

/* Of the dynamic slots that this cycle has left. */
const struct yield *merge_yield(const struct match_index *index, const struct slot_record *parent);
/* The most cores that a merge can have free. Negative if there can be no merge. */
double merge_most_cores(const struct match_index *index, const struct slot_record *parent);
/* For the hints: by the slot's own Requirements, as with the rule that it starts jobs only from 8.
 */
double merge_least_cores(const struct match_index *index, const struct slot_record *parent);
/* No merge evicts less weight. INFINITY if there is none. */
double merge_evicts_at_least(const struct match_index *index, const struct slot_record *parent,
                             const struct merge_hints *hints);

#endif
