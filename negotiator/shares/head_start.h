/*
 * head_start.h - a group whose jobs fit only some of the free slots goes first, up to its fair part
 * of all that is free. Otherwise groups that could go anywhere would use up those very slots.
 */
#ifndef ALLOT_NEGOTIATOR_SHARES_HEAD_START_H
#define ALLOT_NEGOTIATOR_SHARES_HEAD_START_H

#include "negotiator/shares/cycle_state.h"

/*
 * For the first round, once the pies are open. By group: the load up to which it goes first, which
 * is negative for most. NULL if fewer than two groups compete. It lasts for the cycle.
 */
const double *head_start_paces(struct cycle *cycle);

#endif
