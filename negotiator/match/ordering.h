/*
 * ordering.h - slots kept in the order of their scores, in a tree (a treap) whose every branch
 * knows the most room, the filter bits and the latest change within it. A walk skips branches that
 * have too little room or are filtered out, and those that it has seen and that have not changed.
 */
#ifndef ALLOT_NEGOTIATOR_MATCH_ORDERING_H
#define ALLOT_NEGOTIATOR_MATCH_ORDERING_H

#include "negotiator/match/choice.h"

/* The standard resources come first. */
enum {
    ROOM_LIGHTNESS = STANDARD_RESOURCES, /* minus what a match costs */
    /* Of a busy slot, 1 if it may be preempted by rank. For merges, the cores that it can come to.
     */
    ROOM_BY_EVICTION,
    ROOM_COUNT,
};

/* Rounding to float keeps order, so whatever fits exactly also fits here. */
struct room {
    float of[ROOM_COUNT];
};

struct ordered_slot {
    struct room room;
    slot_id slot;
    uint64_t stamp; /* when it last changed; above 0 */
    uint64_t filter_bit;
    struct score score; /* its name is borrowed until the slot is removed, which does not read it */
};

/* Start from `{ 0 }`. Its owner numbers the slots from 1, densely. */
struct ordering {
    VEC(struct ordering_node) nodes;
    uint32_t root;
};

void ordering_insert(struct ordering *ordering, uint32_t number, const struct ordered_slot *slot);
/* Does nothing if the number is absent. */
void ordering_remove(struct ordering *ordering, uint32_t number);
/* Gives every slot its filter bit anew. */
void ordering_refilter(struct ordering *ordering, uint64_t (*bit_of)(void *context, slot_id slot),
                       void *context);
size_t ordering_bytes(const struct ordering *ordering);
void ordering_free(struct ordering *ordering);

struct slots_wanted {
    struct room needed;
    uint64_t filtered_out;
};

struct ordering_walk {
    const struct slots_wanted *wanted; /* a visit may narrow it */
    /* Slots before this score, or all if it is NULL, are left out unless changed after `seen`. */
    const struct score *resume_at;
    uint64_t seen;
    /* False ends the walk. `is_revisit` is true for the changed slots before `resume_at`. */
    bool (*visit)(void *context, const struct ordered_slot *slot, bool is_revisit);
    void *context;
};

/* Best first. */
void ordering_walk(const struct ordering *ordering, const struct ordering_walk *walk);

#endif
