/* allocation.h - what each group may use: its quota as far as it wants it, and others' surplus. */
#ifndef ALLOT_NEGOTIATOR_SHARES_ALLOCATION_H
#define ALLOT_NEGOTIATOR_SHARES_ALLOCATION_H

#include "negotiator/shares/cycle_state.h"

/* Sets each group's `allocated` from the `quota` and `wanted` of all. */
void allocate(struct cycle *cycle);

#endif
