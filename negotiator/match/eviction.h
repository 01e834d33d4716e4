/* eviction.h - the rules by which a job takes a busy slot, or several. Nothing here is cached. */
#ifndef ALLOT_NEGOTIATOR_MATCH_EVICTION_H
#define ALLOT_NEGOTIATOR_MATCH_EVICTION_H

#include "negotiator/match/choice.h"

/* What the negotiator knows of a slot's incumbent, such as RemoteUserPrio. */
struct incumbent {
    struct ad_binding bindings[HOLDER_BINDINGS_MAX + 2]; /* and room for two of the slot's own */
    size_t count;
    bool may_lose_by_priority; /* unless PREEMPTION_REQUIREMENTS says otherwise */
    bool is_sure_to_lose;      /* a searcher knows that to be true for all such slots */
};

void incumbent_describe(const struct job_query *query, const struct slot_record *record,
                        struct incumbent *incumbent);
/* The slot as ranks and PREEMPTION_REQUIREMENTS see it. Valid until the next such call. */
struct ad_view incumbent_view(const struct match_index *index, struct incumbent *incumbent,
                              const struct slot_record *record);

/* As score_match(), with the ranks of preemption too. */
struct score score_eviction(const struct match_index *index, const struct slot_record *record,
                            const struct ad_view *slot, const struct ad_view *job, enum rank end);

/* False if neither rank nor priority lets this query evict the slot's job. */
bool find_grounds(const struct choice *choice, const struct slot_record *record,
                  struct incumbent *incumbent, struct victim *victim);

/* Weighs a busy slot that is known to match, if its job may be evicted. */
void choice_weigh_eviction(struct choice *choice, const struct slot_record *record,
                           struct incumbent *incumbent);

#endif
