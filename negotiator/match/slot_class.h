/*
 * slot_class.h - slots that a search can treat alike: idle ones that are claimed and carved in the
 * same way, or busy ones with the same incumbent. A slot class remembers the order in which they
 * changed.
 */
#ifndef ALLOT_NEGOTIATOR_MATCH_SLOT_CLASS_H
#define ALLOT_NEGOTIATOR_MATCH_SLOT_CLASS_H

#include "negotiator/match/ordering.h"

enum {
    NO_MEMBER = 0
};

struct class_member {
    slot_id slot; /* NO_SLOT once it has left, until the number is used again */
    uint32_t newer;
    uint32_t older;
    uint64_t stamp;
};

/* A slot class's slots as one class of jobs ranks them. */
struct ranking {
    struct ordering ordering;
    uint32_t key;    /* stands for all that the order depends on, besides the slots */
    uint32_t serial; /* new each time that the order is made afresh */
    enum rank end;   /* the ranks from here on are left out of the order */
    unsigned reads;  /* the enum term_reads bits of the ranks */
    uint64_t stamp;  /* of the last change that it has taken in */
    uint64_t cycle;  /* in which it was last used; 0 if it never will be again */
};

/* Start from `{ 0 }`. */
struct slot_class {
    VEC(struct class_member) members; /* by number */
    VEC(uint32_t) vacancies;
    size_t size;
    uint32_t newest;
    uint32_t sample;
    uint64_t stamp; /* of the newest change */
    VEC(struct ranking) rankings;
    bool is_safe; /* from eviction by the query at hand */
};

void slot_class_free(struct slot_class *slot_class);

/* Returns the slot's number as a member. */
uint32_t slot_class_join(struct slot_class *slot_class, slot_id slot);
void slot_class_touch(struct slot_class *slot_class, uint32_t member);
void slot_class_leave(struct slot_class *slot_class, uint32_t member);
/* Any one slot of a slot class that is not empty. */
slot_id slot_class_sample(struct slot_class *slot_class);

#endif
