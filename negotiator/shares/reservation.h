/*
 * reservation.h - holding room for jobs that fit nowhere, while their group or submitter is below
 * its share.
 *
 * A hold stands in for a match. It is made in the job's own turn and counts against the same
 * shares, so no more is reserved than the owner is owed. Every cycle decides afresh.
 */
#ifndef ALLOT_NEGOTIATOR_SHARES_RESERVATION_H
#define ALLOT_NEGOTIATOR_SHARES_RESERVATION_H

#include "negotiator/shares/slot_search.h"

/* Remembers only since when each slot has been reserved. */
struct reservations;

struct reservations *reservations_create(void);
void reservations_destroy(struct reservations *reservations);
void reservations_end_cycle(struct cycle *cycle);

/* For the next job of `waiting`, which found neither an idle slot nor a victim. */
bool reserve_room(struct slot_search *search, const struct waiting *waiting);
/* NULL if the slot is not reserved. Borrowed until the next hold. */
const struct reservation *reservation_on(const struct cycle *cycle, slot_id slot);
/* A query's `may_use_reserved`: for background jobs, and those that end before the room is ready.
 */
bool reservation_admits(void *context, slot_id slot);

#endif
