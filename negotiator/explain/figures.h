/* figures.h - writes where everything stands after the matches into the decision. */
#ifndef ALLOT_NEGOTIATOR_EXPLAIN_FIGURES_H
#define ALLOT_NEGOTIATOR_EXPLAIN_FIGURES_H

#include "negotiator/shares/cycle_state.h"

/* Outcomes, submitters, groups, bad slots and the pool's size. Needs the idle reasons. */
void figures_report(struct cycle *cycle);

#endif
