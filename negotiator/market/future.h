/*
 * future.h - rank by future matches: prefer the slot where a match least reduces the number of
 * standard jobs that still fit. A job then goes where it uses up what standard jobs would strand,
 * so jobs that need much memory come to share nodes with jobs that need little.
 */
#ifndef ALLOT_NEGOTIATOR_MARKET_FUTURE_H
#define ALLOT_NEGOTIATOR_MARKET_FUTURE_H

#include "negotiator/market/policy.h"

/* Both give 0 while the policy is off. */
double future_matches_lost(const struct market_policy *policy, const struct amounts *available,
                           const struct amounts *taken);
/* No slot loses fewer to such a job. */
double future_matches_lost_at_least(const struct market_policy *policy,
                                    const struct amounts *taken);

#endif
