/*
 * slot_forecast.h - when a partitionable slot will have room, by the learned run times of its jobs.
 *
 * A forecast is a few equally likely futures. In each, every job ends at one of the quantiles of
 * what is left of it, and over all futures a job takes each quantile once.
 */
#ifndef ALLOT_NEGOTIATOR_SHARES_SLOT_FORECAST_H
#define ALLOT_NEGOTIATOR_SHARES_SLOT_FORECAST_H

#include "negotiator/shares/cycle_state.h"
#include "pool/run_times.h"

enum {
    FUTURES = RUN_TIME_QUANTILES,
    /* How many running jobs a cycle reads: on the chance of a gain, and where one is likely. */
    JOBS_READ_FREELY = 512,
    JOBS_READ_MAX = 8192,
};

/* The forecasts of one cycle, in its scratch. Start from `{ cycle }`. */
struct slot_forecasts {
    struct cycle *cycle;
    const struct slot_forecast **by_slot;
    size_t jobs_read;
};

/* Whether the slot's forecast is there already, or the cycle has read less than so many jobs. */
bool forecast_is_within(const struct slot_forecasts *forecasts, slot_id slot, size_t jobs_max);
const struct slot_forecast *forecast_of(struct slot_forecasts *forecasts, slot_id slot);
/* Whether something is known of each of the slot's jobs. */
bool forecast_has_basis(const struct slot_forecast *forecast);

/* By future. */
struct room_outlook {
    double wait_s[FUTURES];
    double idle_core_s[FUTURES]; /* if nothing else starts meanwhile */
};

/* For `need` to be free, when `free_now` is. */
struct room_outlook forecast_room(const struct slot_forecast *forecast, const struct amounts *need,
                                  const struct amounts *free_now);
/* The same, if no job had started from `since` on. */
struct room_outlook forecast_room_as_of(const struct slot_forecast *forecast,
                                        const struct amounts *need, int64_t since);
/* When `need` will be free by the ends that jobs state. 0 if too few state one. */
int64_t forecast_stated_time(const struct slot_forecast *forecast, const struct amounts *need,
                             const struct amounts *free_now);

/* A guess that reads no job, for a first choice among thousands of slots. */
double rough_wait_s(const struct cycle *cycle, slot_id slot, const double need[STANDARD_RESOURCES]);

#endif
