/* cycle_log.h - the log's lines on what cycles decide. */
#ifndef ALLOT_MANAGER_CYCLE_LOG_H
#define ALLOT_MANAGER_CYCLE_LOG_H

#include "pool/decision.h"

/* The match, and its evictions. */
void log_match(const struct match *match);

/* Start from `{ 0 }`. Its owner frees the `complaint`. */
struct slowness_log {
    char *complaint;
    double logged_at;
};

/* What makes matching slow, if it is not NULL, is new, and the last such line is not too recent. */
void log_slowness(struct slowness_log *log, const char *complaint, double now);

/*
 * The drains, and the holds and bad slots that `previous`, which may be NULL, did not have. Then
 * the cycle itself, if it did anything.
 */
void log_decision(const struct decision *decision, const struct decision *previous, size_t matches,
                  double seconds);

#endif
