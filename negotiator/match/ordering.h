/*
 * ordering.h - slots kept in the order of their scores, in a tree (a treap) whose every branch
 * knows the most room and the latest change within it. A walk skips branches that have too little
 * room, and those that it has seen before and that have not changed.
 */
#ifndef ALLOT_NEGOTIATOR_MATCH_ORDERING_H
#define ALLOT_NEGOTIATOR_MATCH_ORDERING_H

#include "negotiator/match/choice.h"

/* The standard resources come first. */
enum {
    ROOM_LIGHTNESS = STANDARD_RESOURCES, /* minus what a match costs */
    ROOM_BY_SLOT_RANK,                   /* 1 if it may be preempted by rank */
    ROOM_COUNT,
};

/* Rounding to float keeps order, so whatever fits exactly also fits here. */
struct room {
    float of[ROOM_COUNT];
};

struct ordered_slot {
    struct score score; /* its name is borrowed until the slot is removed, which does not read it */
    struct room room;
    slot_id slot;
    uint64_t stamp; /* when it last changed; above 0 */
};

/* Start from `{ 0 }`. Its owner numbers the slots from 1, densely. */
struct ordering {
    VEC(struct ordering_node) nodes;
    uint32_t root;
};

void ordering_insert(struct ordering *ordering, uint32_t number, const struct ordered_slot *slot);
/* Does nothing if the number is absent. */
void ordering_remove(struct ordering *ordering, uint32_t number);
size_t ordering_bytes(const struct ordering *ordering);
void ordering_free(struct ordering *ordering);

struct ordering_walk {
    struct room needed;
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
