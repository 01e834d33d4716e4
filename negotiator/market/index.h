/*
 * index.h - all that a market has learnt in order to search quickly.
 *
 * It takes in changed slots only when a search needs them. Whatever it holds can be learnt again,
 * so it frees nothing piecemeal: once it has grown too large for the pool, it starts afresh.
 */
#ifndef ALLOT_NEGOTIATOR_MARKET_INDEX_H
#define ALLOT_NEGOTIATOR_MARKET_INDEX_H

#include "negotiator/market/examiner.h"
#include "negotiator/market/stall.h"

/* Where a slot is kept. */
struct place {
    struct stall *stall;
    uint32_t member; /* NO_MEMBER while no job can take it */
    bool has_changed;
};

/* How far one shape has got in one ranking: no slot before `at` matches it, unless it has changed.
 */
struct bookmark {
    struct score at; /* owns its name; a NULL one stands for the end */
    uint64_t stamp;
    uint64_t cycle; /* the only one in which this holds, or 0 if it holds in all */
};

/* What market_mismatch() said of a shape. */
struct diagnosis {
    enum mismatch mismatch;
    uint64_t cycle;
    uint64_t changes;
};

typedef VEC(struct stall *) stallvec;

/* The free cores of a partitionable slot. */
struct fragment {
    slot_id slot;
    enum claim_protocol protocol;
    double cores;
};

/* What this cycle had to evaluate in full. */
struct toil {
    size_t scored;  /* slots that a ranking could not place */
    size_t victims; /* dynamic slots of the machines that were weighed for a merge */
};

struct index {
    const struct market *market;
    struct examiner examiner;
    size_t bytes; /* beyond the examiner's */
    wordvec words;

    VEC(struct place) places; /* by slot id */
    slotvec changed;
    uint64_t changes; /* ever noted */
    struct numbering stall_numbers;
    stallvec stalls;
    stallvec idle_stalls;
    stallvec busy_stalls;

    /* ranking.c */
    struct lens
        *rank_lenses[RANK_COUNT + 1]; /* the job attributes that ranks read, by their `end` */
    struct name_set rank_slot_names;  /* what they read of busy slots */
    struct numbering ranking_keys;
    uint32_t ranking_count;

    /* search.c */
    struct numbering bookmark_numbers;
    VEC(struct bookmark) bookmarks;
    slotvec refusers;
    clausevec preemption_clauses;
    struct toil toil;

    /* mismatch.c */
    struct numbering diagnosis_numbers;
    VEC(struct diagnosis) diagnoses;
    VEC(struct fragment) fragments; /* partitionable slots with free cores, in that cycle: */
    uint64_t fragments_changes;
    size_t fragment_looks;
    uint64_t fragments_cycle;
};

extern const struct searcher indexed_searcher;

struct index *index_create(const struct market *market);
void index_destroy(struct index *index);

void index_note_change(struct index *index, slot_id slot);
/* Takes in the changes, and makes the job the examiner's. */
void index_prepare(struct index *index, const struct ad_view *job);
/* Leaves the slot out of every search until it changes. */
void index_shelve(struct index *index, slot_id slot);
/* As number_of(), and counts the memory of a new number and of an item that goes with it. */
uint32_t index_number(struct index *index, struct numbering *numbering, const uint64_t *words,
                      size_t count, size_t item_size);
/* Those that searches have read. */
void index_add_job_attributes(const struct index *index, struct name_set *names);
/* Appends what slowed the cycle that is ending, if anything did. */
void index_complain(struct index *index, struct buf *out);

#endif
