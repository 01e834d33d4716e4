/*
 * eviction_search.h - the best placement that needs evictions, without a look at every busy slot.
 *
 * Merges go first, through the partitionable slots in rank order. Once one is found, a later slot
 * can win only by evicting less, for which it must have room of its own, and the walk skips the
 * rest. Then single slots: an autocluster notes the best that each incumbent's slots can score,
 * and looks only at the few incumbents who might beat what it has.
 */
#ifndef ALLOT_NEGOTIATOR_MATCH_EVICTION_SEARCH_H
#define ALLOT_NEGOTIATOR_MATCH_EVICTION_SEARCH_H

#include "negotiator/match/choice.h"

void search_for_eviction(struct choice *choice);

#endif
