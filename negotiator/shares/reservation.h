/*
 * reservation.h - reserving room for jobs that fit nowhere, while their group or submitter is below
 * its share (NEGOTIATOR_HOLD_ROOM).
 *
 * A reservation stands in for a match. It is made in the job's own turn and counts against the same
 * shares, so no more is reserved than the owner is owed. Every cycle decides afresh.
 */
#ifndef ALLOT_NEGOTIATOR_SHARES_RESERVATION_H
#define ALLOT_NEGOTIATOR_SHARES_RESERVATION_H

#include "negotiator/shares/slot_search.h"

/* Room to work in. It carries nothing from one cycle to the next. */
struct reservations;

struct reservations *reservations_create(void);
void reservations_destroy(struct reservations *reservations); /* accepts NULL */

/* For the autocluster's next job, which found neither an idle slot nor a victim. */
bool reserve_room(struct slot_search *search);
/* NULL if the slot is not reserved. Borrowed until the next reservation. */
const struct reservation *reservation_on(const struct cycle *cycle, slot_id slot);

struct reservation_list {
    const struct reservation *items;
    size_t count;
};

/* After the matches: what each costs, and since when it has stood, given the last cycle's. */
void reservations_settle(struct cycle *cycle, struct reservation_list earlier);
void reservations_end_cycle(struct cycle *cycle);

#endif
