/*
 * backfill.h - which jobs may use reserved room meanwhile.
 *
 * Background jobs may, those that state an end before it is ready, and those that are unlikely to
 * put the start off: they end in time, or the slot will have room for both. "In time" goes by the
 * jobs that ran there before the room was reserved. So a wrong guess lets no further job in, and
 * all guesses together cost at most one run time.
 */
#ifndef ALLOT_NEGOTIATOR_SHARES_BACKFILL_H
#define ALLOT_NEGOTIATOR_SHARES_BACKFILL_H

#include "negotiator/shares/autocluster_cache.h"
#include "pool/run_times.h"

struct expected_run {
    struct time_spread spread;
    bool has_basis;
};

/* Of the autocluster's jobs. It lasts for the cycle. */
const struct expected_run *expected_run_of(struct cycle *cycle, struct autocluster *autocluster);

/* A query's `may_use_reserved`, whose context is a struct slot_search. */
bool backfill_allows(void *context, const struct placement *placement);

#endif
