/*
 * hold.h - holding room for jobs that fit nowhere, while their group or submitter is below its
 * share.
 *
 * A hold stands in for a match. It is made in the job's own turn and counts against the same
 * shares, so no more is held than the owner is owed. Every cycle decides afresh.
 */
#ifndef ALLOT_NEGOTIATOR_HOLD_H
#define ALLOT_NEGOTIATOR_HOLD_H

#include "negotiator/bid.h"

/* Remembers only since when each slot has been held. */
struct holds;

struct holds *holds_create(void);
void holds_destroy(struct holds *holds);
void holds_end_cycle(struct cycle *cycle);

/* For the next job of `waiting`, which found neither an idle slot nor a victim. */
bool hold_room(struct bidder *bidder, const struct waiting *waiting);
/* NULL if the slot is not held. Borrowed until the next hold. */
const struct hold *hold_on(const struct cycle *cycle, slot_id slot);
/* A bid's `may_use_held`: for background jobs, and those that end before the room is ready. */
bool hold_admits(void *context, slot_id slot);

#endif
