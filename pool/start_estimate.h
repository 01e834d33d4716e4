/*
 * start_estimate.h - when an idle job is likely to start.
 *
 * It is worked out from a decision when somebody asks, so a cycle pays nothing for it. A job with
 * reserved room starts when its slot's forecast says. The others start as their submitter's running
 * jobs end, in their order.
 */
#ifndef ALLOT_POOL_START_ESTIMATE_H
#define ALLOT_POOL_START_ESTIMATE_H

#include "pool/decision.h"
#include "pool/run_times.h"

/* Meant to be right for four jobs in five. */
struct start_estimate {
    const char *no_basis; /* why there is no estimate, as static text; else NULL */
    int64_t earliest;
    int64_t latest;
};

/* For an idle job of an outcome that has a reason. `run_times` may be NULL. */
struct start_estimate start_estimate(const struct decision *decision,
                                     const struct run_time_table *run_times,
                                     const struct outcome *outcome, struct job_id job);
/* Appends "in 5 min to 3 h", or "unknown: " and the cause. */
void start_estimate_print(struct buf *out, const struct start_estimate *estimate, int64_t now);

#endif
