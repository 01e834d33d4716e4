/* offline_matches.h - which offline slots are worth waking for the jobs that stay idle. */
#ifndef ALLOT_NEGOTIATOR_EXPLAIN_OFFLINE_MATCHES_H
#define ALLOT_NEGOTIATOR_EXPLAIN_OFFLINE_MATCHES_H

#include "negotiator/shares/cycle_state.h"

/*
 * After idle_reasons_settle(). Fills in the decision's `offline_matches`: by name, as many slots
 * as each autocluster could fill within its quota, ceiling and limits. Those wait for the first.
 */
void offline_matches_find(struct cycle *cycle);

#endif
