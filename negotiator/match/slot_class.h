/*
 * slot_class.h - slots that a search can treat alike: idle ones that are claimed and carved in the
 * same way, or busy ones with the same incumbent and holder. A slot class remembers the order in
 * which they changed.
 */
#ifndef ALLOT_NEGOTIATOR_MATCH_SLOT_CLASS_H
#define ALLOT_NEGOTIATOR_MATCH_SLOT_CLASS_H

#include "negotiator/match/merge.h"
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
    uint32_t key;     /* stands for all that the order depends on, besides the slots */
    uint32_t serial;  /* new each time that the order is made afresh */
    enum rank end;    /* the ranks from here on are left out of the order */
    unsigned reads;   /* the enum term_reads bits of the ranks */
    uint64_t stamp;   /* of the last change that it has taken in */
    uint64_t cycle;   /* in which it was last used; 0 if it never will be again */
    bool is_filtered; /* its slots have their filter bits */
};

/* How a busy slot class stands towards one query. */
struct exposure {
    uint64_t search; /* which this is for */
    bool is_safe;
    bool is_safe_from_priority;
    double most_weight; /* of a placement that evicts such slots */
    struct incumbent incumbent;
};

/* The prospects of one partitionable slot, and what they were listed for. */
struct known_prospects {
    prospectvec list;
    uint64_t cycle;
    uint64_t stamp;
    uint64_t job_class;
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
    double heaviest; /* of all that have been members */
    uint32_t number; /* among the idle classes, or among the busy ones */

    /* eviction_search.c */
    struct exposure exposure;
    struct name_set absent;  /* from the ads of all its slots */
    struct name_set present; /* in some */
    struct yield best_yield; /* of any of its partitionable slots, in this cycle: */
    uint64_t yield_cycle;
    VEC(struct known_prospects) prospects; /* by number */
};

void slot_class_free(struct slot_class *slot_class);

/* Returns the slot's number as a member. */
uint32_t slot_class_join(struct slot_class *slot_class, const struct slot_facts *slot);
void slot_class_touch(struct slot_class *slot_class, uint32_t member);
void slot_class_leave(struct slot_class *slot_class, uint32_t member);
/* Whether none of its slots has the attribute. False says nothing. */
bool slot_class_lacks(struct slot_class *slot_class, const struct match_index *index,
                      struct ad_key key);
/* Any one slot of a slot class that is not empty. */
slot_id slot_class_sample(struct slot_class *slot_class);

#endif
