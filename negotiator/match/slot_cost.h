/*
 * slot_cost.h - whether a slot's ad is costly to evaluate by its own fault.
 *
 * A job's user pays for evaluating the slots that it is tried on, since a job can make any START
 * costly. So a slot is judged with an ordinary job of our own, on which no user has any say.
 */
#ifndef ALLOT_NEGOTIATOR_MATCH_SLOT_COST_H
#define ALLOT_NEGOTIATOR_MATCH_SLOT_COST_H

#include "classad/eval.h"

/* The attribute at which the ad passes a limit, borrowed from it; or NULL. */
const char *slot_costly_attribute(struct evaluator *ev, const struct ad *slot);

#endif
