/* class_walk.h - walking a slot class from its best slot down, until no better one can follow. */
#ifndef ALLOT_NEGOTIATOR_MATCH_CLASS_WALK_H
#define ALLOT_NEGOTIATOR_MATCH_CLASS_WALK_H

#include "negotiator/match/ranking.h"

/* A choice's way through one slot class. */
struct class_walk {
    struct choice *choice;
    struct search_cache *cache;
    struct slot_class *slot_class;
    const struct slot_record *sample; /* any one of its slots */
    struct incumbent *incumbent;      /* NULL in an idle slot class */
    const struct ranking *ranking;
    double least_waste;               /* of any idle slot in the slot class */
    const struct slot_demand *demand; /* on any slot of the slot class; NULL if that varies */
    struct slots_wanted wanted;
    bool skipped_by_clock; /* it passed over slots whose refusals hold only for this cycle */
    bool skips_matches;    /* for a reason that holds only for this query */

    const struct ordered_slot *stop; /* the first slot that was not refused */
    bool stop_is_revisit;
};

/* False if the slot class has nothing for the query's queue. */
bool class_walk_begin(struct class_walk *walk, struct choice *choice,
                      struct slot_class *slot_class);
/* Next. False if the job can take nothing from any slot of the slot class. */
bool class_walk_note_demand(struct class_walk *walk);
/* Next. */
void class_walk_rank(struct class_walk *walk, enum ranking_use use);
/* Last: shows the choice the slots that can improve it, from the autocluster's bookmark on. */
void class_walk_run(struct class_walk *walk);

/* For other ways through the ranking. */

/* The most that this slot, or any after it, can score. */
struct score class_walk_hope(const struct class_walk *walk, const struct ordered_slot *slot);
/* As examiner_match(). A refusal may narrow what is wanted. */
const struct amounts *class_walk_examine(struct class_walk *walk, slot_id slot,
                                         enum slot_condition state);
/* After the last of those. */
void class_walk_end(const struct class_walk *walk);

#endif
