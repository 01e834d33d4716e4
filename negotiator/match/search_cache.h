/*
 * search_cache.h - all that a match index has learnt in order to search quickly.
 *
 * It takes in changed slots only when a search needs them. Whatever it holds can be learnt again,
 * so it frees nothing piecemeal: once it has grown too large for the pool, it starts afresh.
 */
#ifndef ALLOT_NEGOTIATOR_MATCH_SEARCH_CACHE_H
#define ALLOT_NEGOTIATOR_MATCH_SEARCH_CACHE_H

#include "negotiator/match/cycle_notes.h"
#include "negotiator/match/diagnoser.h"
#include "negotiator/match/diagnosis_threads.h"
#include "negotiator/match/job_memo.h"
#include "negotiator/match/slot_class.h"

/* Where a slot is kept. */
struct place {
    struct slot_class *slot_class;
    uint32_t member; /* NO_MEMBER while no job can take it */
    bool has_changed;
    uint64_t changed_at; /* the last change that was its own */
};

/* How far one autocluster has got in one ranking: no slot before `at` matches it, unless it has
 * changed.
 */
struct bookmark {
    struct score at; /* owns its name; a NULL one stands for the end */
    uint64_t stamp;
    uint64_t cycle; /* the only one in which this holds, or 0 if it holds in all */
};

typedef VEC(struct slot_class *) slot_classvec;

/* What this cycle had to evaluate in full. */
struct search_cost {
    size_t scored;  /* slots that a ranking could not place */
    size_t victims; /* dynamic slots of the machines that were weighed for a merge */
};

struct search_cache {
    struct match_index *index;
    int64_t begun_at;
    struct examiner examiner;
    size_t bytes; /* beyond the examiner's */
    wordvec words;

    VEC(struct place) places; /* by slot id */
    slotvec changed;
    uint64_t changes; /* ever noted */
    struct numbering slot_class_numbers;
    slot_classvec slot_classes;
    slot_classvec idle_classes;
    slot_classvec busy_classes;

    /* ranking.c */
    struct classifier
        *rank_classifiers[RANK_COUNT + 1]; /* the job attributes that ranks read, by their `end` */
    struct name_set rank_slot_names;       /* what they read of busy slots */
    struct numbering ranking_keys;
    uint32_t ranking_count;
    VEC(size_t) scored_by_key; /* slots, for want of that ranking; since it was last made */
    VEC(uint32_t) members_to_rank;
    slotvec slots_to_rank;              /* the same; shortlist.c uses it too */
    struct name_set pre_job_rank_names; /* what is worth asking for ahead of that rank */
    struct name_set rank_names;         /* and of all */

    /* class_walk.c */
    struct numbering bookmark_numbers;
    VEC(struct bookmark) bookmarks;
    slotvec refusers;
    struct search_cost cost;
    struct cycle_notes notes;

    /* eviction_search.c */
    clausevec preemption_clauses;
    struct classifier *prospect_classifier; /* what PREEMPTION_RANK reads of jobs, in merges */
    struct name_set prospect_slot_names;
    uint64_t eviction_searches;
    size_t last_exposed; /* a place in `busy_classes` */

    struct diagnoser diagnoser;  /* mismatch.c */
    diagnosis_threadvec threads; /* diagnosis_threads.c */
    struct memo_context memos;   /* job_memo.c */
};

extern const struct searcher cached_searcher;

struct search_cache *search_cache_create(struct match_index *index);
void search_cache_destroy(struct search_cache *cache);

void search_cache_note_change(struct search_cache *cache, slot_id slot);
void search_cache_take_in_changes(struct search_cache *cache);
/* Whether a diagnoser and its examiner, with so many bytes besides, should start afresh. */
bool search_cache_is_outgrown(const struct search_cache *cache, const struct diagnoser *diagnoser,
                              size_t bytes);
/* Takes in the changes, and makes the job the examiner's. */
void search_cache_prepare(struct search_cache *cache, const struct ad_view *job);
/* Leaves the slot out of every search until it changes. */
void search_cache_shelve(struct search_cache *cache, slot_id slot);
/* As number_of(), and counts the memory of a new number and of an item that goes with it. */
uint32_t search_cache_number(struct search_cache *cache, struct numbering *numbering,
                             const uint64_t *words, size_t count, size_t item_size);
/* For the examiner's job. Borrowed until the next call. */
struct autocluster_notes *search_cache_notes(struct search_cache *cache);
/* Appends what slowed the cycle, if anything did. */
void search_cache_end_cycle(struct search_cache *cache, struct buf *complaint);

#endif
