/* plain.h - the matcher that tries every job against every slot, as a check on the fast one. */
#ifndef ALLOT_T_MARKET_PLAIN_H
#define ALLOT_T_MARKET_PLAIN_H

#include "negotiator/market/market.h"

/* Fits cycle_memory_on_new_market(). */
void market_use_plain_matcher(struct market *market);

#endif
