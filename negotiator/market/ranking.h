/*
 * ranking.h - a stall's slots in the order in which a job ranks them.
 *
 * Jobs that are alike in what the ranks read share a ranking, and only slots that have changed are
 * ranked again. A stall keeps only so many. Further jobs get a ranking by NEGOTIATOR_PRE_JOB_RANK
 * alone, or by no rank at all, and must compare the slots that tie in it.
 */
#ifndef ALLOT_NEGOTIATOR_MARKET_RANKING_H
#define ALLOT_NEGOTIATOR_MARKET_RANKING_H

#include "negotiator/market/eviction.h"
#include "negotiator/market/index.h"

/*
 * For the examiner's job. `incumbent` is NULL for an idle stall. With `needs_cores`, slots that
 * have none left are not in it. Valid until the next call.
 */
const struct ranking *ranking_for(struct index *index, struct stall *stall,
                                  struct incumbent *incumbent, bool needs_cores);

#endif
