/* verdict.h - why the jobs that had their turn stay idle. */
#ifndef ALLOT_NEGOTIATOR_VERDICT_H
#define ALLOT_NEGOTIATOR_VERDICT_H

#include "negotiator/state.h"

/* After the matches: gives a reason to each kind with idle jobs that has none yet. */
void verdicts_settle(struct cycle *cycle);

#endif
