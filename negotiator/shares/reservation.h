/*
 * reservation.h - reserving room for jobs that fit nowhere (NEGOTIATOR_HOLD_ROOM).
 *
 * A reservation stands in for a match. It is made in the job's own turn and counts against the same
 * shares, and every cycle decides afresh. This file says who gets how many:
 *
 *   a group below its pledge       as many as it is owed
 *   a submitter below its share    one for its first job that lacks room, and within its share
 *                                  more if they are cheap or it is overdue (room_wait.h)
 *   any other submitter            one, before a later job of its own passes that first one
 *
 * room_choice.h says where, and backfill.h who may use the room meanwhile.
 */
#ifndef ALLOT_NEGOTIATOR_SHARES_RESERVATION_H
#define ALLOT_NEGOTIATOR_SHARES_RESERVATION_H

#include "negotiator/shares/slot_search.h"

/* Room to work in. It carries nothing from one cycle to the next. */
struct reservations;

struct reservations *reservations_create(void);
void reservations_destroy(struct reservations *reservations); /* accepts NULL */

struct reservation_list {
    const struct reservation *items;
    size_t count;
    bool has_pledges; /* some are for a group below its pledge */
};

/* Borrows the last cycle's, to tell since when each has stood. */
void reservations_begin_cycle(struct cycle *cycle, struct reservation_list earlier);
/* After the matches: what each costs. */
void reservations_settle(struct cycle *cycle);
/* For the next cycle. It lies in the decision. */
struct reservation_list reservations_remember(const struct cycle *cycle);
void reservations_end_cycle(struct cycle *cycle);

/* Whether room is being gathered for a pledge, for which other jobs give way at first. */
bool reservations_gather_pledges(const struct cycle *cycle);

/* For the autocluster's next job, which found neither an idle slot nor a victim. */
bool reserve_room(struct slot_search *search, bool is_overdue);
/* That job does not start now, though later ones of its submitter may. */
void reservation_note_blocked(struct autocluster *autocluster);
/* The search's job is about to start. True if room has been reserved for an earlier one first. */
bool reserve_before_passing(const struct slot_search *search);
/* Whether the autocluster's next job has waited for room, and so may take it beyond its slice. */
bool reservation_is_due(const struct cycle *cycle, const struct autocluster *autocluster);

enum reservation_kind {
    RESERVED_FOR_SHARE,
    RESERVED_FOR_PLEDGE,
    RESERVED_FIRMLY, /* see room_wait.h */
};

struct reserved_room {
    struct amounts need;
    enum reservation_kind kind;
    int64_t guesses_since;
};

/* Both are NULL if the slot is not reserved, and borrowed until the next reservation. */
const struct reservation *reservation_on(const struct cycle *cycle, slot_id slot);
const struct reserved_room *reserved_room_on(const struct cycle *cycle, slot_id slot);

#endif
