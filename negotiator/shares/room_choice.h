/*
 * room_choice.h - on which slot to reserve room for a job.
 *
 * The slots with free cores are ordered by a rough guess. As far as a cycle's bounds on its work
 * allow, the first of them, and the full slots with the fewest jobs, are then compared by their
 * forecasts: the best leaves the fewest cores idle, and keeps the job waiting the least.
 */
#ifndef ALLOT_NEGOTIATOR_SHARES_ROOM_CHOICE_H
#define ALLOT_NEGOTIATOR_SHARES_ROOM_CHOICE_H

#include "negotiator/shares/slot_search.h"

/* Room to work in. It carries nothing from one cycle to the next. */
struct room_chooser;

struct room_chooser *room_chooser_create(void);
void room_chooser_destroy(struct room_chooser *chooser);
void room_chooser_end_cycle(struct room_chooser *chooser);

enum room_scope {
    ROOM_SOONEST_OPEN,  /* the slot with free cores that will be ready first */
    ROOM_CHEAPEST_OPEN, /* among the slots with free cores */
    ROOM_CHEAPEST,      /* among all */
};

struct room_choice {
    struct placement placement;
    double idle_core_s; /* that are expected until it is ready */
};

/* For the search's job, among the slots that are not reserved yet. False if none would take it. */
bool room_choose(struct room_chooser *chooser, struct slot_search *search, enum room_scope scope,
                 struct room_choice *choice);
/* The same for one slot, by its name. */
bool room_choose_named(struct slot_search *search, const char *slot_name,
                       struct room_choice *choice);

#endif
