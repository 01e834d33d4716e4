#include "negotiator/match/future_matches.h"

#include <math.h>

static double standard_jobs_in(const struct match_rules *rules, const struct amounts *amounts)
{
    double jobs = INFINITY;

    for (size_t i = 0; i < STANDARD_RESOURCES; i++)
        jobs = fmin(jobs, floor(amounts->of[i] / rules->standard_job[i]));
    return jobs;
}

double future_matches_lost(const struct match_rules *rules, const struct amounts *available,
                           const struct amounts *taken)
{
    struct amounts rest;

    if (!rules->ranks_by_future_matches)
        return 0;
    rest = *available;
    amounts_subtract(&rest, taken);
    return standard_jobs_in(rules, available) - standard_jobs_in(rules, &rest);
}

double future_matches_lost_at_least(const struct match_rules *rules, const struct amounts *taken)
{
    return rules->ranks_by_future_matches ? standard_jobs_in(rules, taken) : 0;
}
