/* rounds.h - allocating and serving in rounds, until nothing is left that a job may have. */
#ifndef ALLOT_NEGOTIATOR_SHARES_ROUNDS_H
#define ALLOT_NEGOTIATOR_SHARES_ROUNDS_H

#include "negotiator/shares/cycle_state.h"

/* The first allocation, which fixes what every group and submitter is owed. */
void rounds_prepare(struct cycle *cycle);
void rounds_serve(struct cycle *cycle);

#endif
