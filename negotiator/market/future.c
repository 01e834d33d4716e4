#include "negotiator/market/future.h"

#include <math.h>

static double standard_jobs_in(const struct market_policy *policy, const struct amounts *amounts)
{
    double jobs = INFINITY;

    for (size_t i = 0; i < STANDARD_RESOURCES; i++)
        jobs = fmin(jobs, floor(amounts->of[i] / policy->standard_job[i]));
    return jobs;
}

double future_matches_lost(const struct market_policy *policy, const struct amounts *available,
                           const struct amounts *taken)
{
    struct amounts rest;

    if (!policy->ranks_by_future_matches)
        return 0;
    rest = *available;
    amounts_subtract(&rest, taken);
    return standard_jobs_in(policy, available) - standard_jobs_in(policy, &rest);
}

double future_matches_lost_at_least(const struct market_policy *policy, const struct amounts *taken)
{
    return policy->ranks_by_future_matches ? standard_jobs_in(policy, taken) : 0;
}
