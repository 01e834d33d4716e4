/*
 * claim_reuse.h - which claims of HTCondor's schedds must end with their jobs.
 *
 * A schedd runs job after job on a claim, for CLAIM_WORKLIFE, and no cycle sees that slot free.
 * That saves a match a job, so it is left alone unless the slot is due to somebody else:
 *
 *   - room is reserved on its machine;
 *   - its submitter is above a hard quota, a ceiling or a concurrency limit; or
 *   - its submitter is above its share, and the machine would take a job that is owed one.
 */
#ifndef ALLOT_NEGOTIATOR_SHARES_CLAIM_REUSE_H
#define ALLOT_NEGOTIATOR_SHARES_CLAIM_REUSE_H

#include "negotiator/shares/cycle_state.h"

/* Fills in the decision's `reuse_stops`. The idle jobs must have their reasons. */
void claim_reuse_plan(struct cycle *cycle);

#endif
