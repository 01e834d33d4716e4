/*
 * overdue.h - the first turns of a cycle, for submitters who have long waited for room.
 *
 * In the usual order, narrow jobs of others break up each node that a wide job leaves, and its
 * submitter never reaches its share. These turns are few, and none goes beyond that share.
 */
#ifndef ALLOT_NEGOTIATOR_SHARES_OVERDUE_H
#define ALLOT_NEGOTIATOR_SHARES_OVERDUE_H

#include "negotiator/shares/cycle_state.h"

/* Once the groups have their limits. */
void overdue_serve(struct cycle *cycle);

#endif
