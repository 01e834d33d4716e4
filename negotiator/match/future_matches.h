/*
 * future_matches.h - rank by future matches: prefer the slot where a match least reduces the number
 * of standard jobs that still fit. A job then goes where it uses up what standard jobs would
 * strand, so jobs that need much memory come to share nodes with jobs that need little.
 */
#ifndef ALLOT_NEGOTIATOR_MATCH_FUTURE_MATCHES_H
#define ALLOT_NEGOTIATOR_MATCH_FUTURE_MATCHES_H

#include "negotiator/match/match_rules.h"

/* Both give 0 while the policy is off. */
double future_matches_lost(const struct match_rules *rules, const struct amounts *available,
                           const struct amounts *taken);
/* No slot loses fewer to such a job. */
double future_matches_lost_at_least(const struct match_rules *rules, const struct amounts *taken);

#endif
