/*
 * cycle_notes.h - what one cycle has found for each autocluster that rankings cannot share.
 *
 * Notes are large, so those that have not been used for long are dropped when all grow too large.
 */
#ifndef ALLOT_NEGOTIATOR_MATCH_CYCLE_NOTES_H
#define ALLOT_NEGOTIATOR_MATCH_CYCLE_NOTES_H

#include "base/numbering.h"
#include "negotiator/match/choice.h"

/* A slot that may match, and the most that it can score. */
struct listed_slot {
    struct score hope;
    slot_id slot;
    uint32_t stamp : 31; /* the low bits of its stamp in its slot class, at that time */
    bool is_exact : 1;
};

/* For one idle slot class. See shortlist.h. */
struct shortlist {
    VEC(struct listed_slot) heap;
    size_t swept_count; /* when it was last rid of slots that have changed */
    uint64_t stamp;     /* of the last change that it has taken in */
    size_t examined;
    size_t refused; /* of those */
    unsigned refusal_reads;
    bool is_wanted;
};

/* For one busy slot class, which only loses slots in the course of a cycle. */
struct eviction_hope {
    enum {
        HOPE_UNKNOWN,
        HOPE_AT_MOST, /* no slot that matches scores more than `score` */
        HOPE_NONE,
    } state;
    struct score score;
};

struct autocluster_notes {
    VEC(struct shortlist) shortlists; /* both by the number of the slot class */
    VEC(struct eviction_hope) hopes;
    size_t bytes;
    bool is_recent;
};

/* Start from `{ 0 }`. */
struct cycle_notes {
    struct numbering numbers;
    VEC(struct autocluster_notes) items;
    size_t bytes;
    size_t swept_bytes;             /* when the disused were last dropped */
    struct autocluster_notes *last; /* may have grown since it was counted */
};

/* Borrowed until the next call. */
struct autocluster_notes *cycle_notes_for(struct cycle_notes *notes, const uint64_t *key,
                                          size_t key_count, size_t bytes_allowed);
/* Leaves them as at the start. */
void cycle_notes_free(struct cycle_notes *notes);

#endif
