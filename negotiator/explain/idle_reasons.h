/* idle_reasons.h - why the jobs that had their turn stay idle. */
#ifndef ALLOT_NEGOTIATOR_EXPLAIN_IDLE_REASONS_H
#define ALLOT_NEGOTIATOR_EXPLAIN_IDLE_REASONS_H

#include "negotiator/shares/cycle_state.h"

/* After the matches: gives a reason to each autocluster with idle jobs that has none yet. */
void idle_reasons_settle(struct cycle *cycle);

#endif
