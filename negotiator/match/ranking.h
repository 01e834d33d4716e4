/*
 * ranking.h - a slot class's slots in the order in which a job ranks them.
 *
 * Jobs that are alike in what the ranks read share a ranking, and only slots that have changed are
 * ranked again. A slot class keeps only so many, and a large one only those that have proved
 * worth it. Further jobs get a ranking by NEGOTIATOR_PRE_JOB_RANK alone, or by no rank at all, and
 * must compare the slots that tie in it.
 */
#ifndef ALLOT_NEGOTIATOR_MATCH_RANKING_H
#define ALLOT_NEGOTIATOR_MATCH_RANKING_H

#include "negotiator/match/eviction.h"
#include "negotiator/match/search_cache.h"

enum ranking_use {
    RANKING_FOR_ANY,
    RANKING_FOR_CORES,  /* leaves out the slots that have none */
    RANKING_FOR_MERGES, /* counts as room what victims are releasing */
};

/* For the examiner's job. `incumbent` is NULL for an idle slot class. Valid until the next call. */
const struct ranking *ranking_for(struct search_cache *cache, struct slot_class *slot_class,
                                  struct incumbent *incumbent, enum ranking_use use);

/* A search of an idle slot class has scored so many slots, as that ranking left ranks out. */
void ranking_note_scored(struct search_cache *cache, struct slot_class *slot_class,
                         enum ranking_use use, size_t count);

/* For records_prefetch(), before the ranks up to `end` are evaluated. */
const struct name_set *ranking_names(const struct search_cache *cache, enum rank end);

/* For ranks that are evaluated outside any ranking. Stop returns their enum term_reads bits. */
void ranking_trace_start(struct search_cache *cache, struct read_trace *trace);
unsigned ranking_trace_stop(struct search_cache *cache, struct read_trace *trace);

#endif
