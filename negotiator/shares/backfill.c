#include "negotiator/shares/backfill.h"

#include "negotiator/shares/reservation.h"
#include "negotiator/shares/slot_forecast.h"

#define LIKELY 0.7

/*
 * Many jobs fail at once, or are tests. One with a chance of one in five to be so short does not
 * wait for room that is this many of its run times away, counting a run as ten minutes at least.
 */
#define SHORT_RUNS_AWAY 24
#define SHORT_RUN_LEAST_S 600.0
#define SHORT_QUANTILE 1

const struct expected_run *expected_run_of(struct cycle *cycle, struct autocluster *autocluster)
{
    if (autocluster->run == NULL) {
        struct job_profile profile = job_needs_profile(&autocluster->needs);
        struct run_time_estimate estimate = run_times_estimate(cycle->input->run_times, &profile);
        struct expected_run run = { run_time_left(&estimate, 0), estimate.has_basis };

        autocluster->run = arena_copy(cycle->scratch, &run, sizeof(run));
    }
    return autocluster->run;
}

/* As the slot reads it. INFINITY if the job states none. */
static double stated_run_s(const struct slot_search *search, const struct ad_view *slot)
{
    const struct cycle *cycle = search->cycle;
    double stated_s = search->autocluster->needs.stated_s;

    value_to_real(eval_key(cycle->ev, cycle->keys[KEY_STATED_RUN_TIME], slot, &search->query.job),
                  &stated_s);
    return stated_s > 0 ? stated_s : INFINITY;
}

/* A pledge is not put at risk by a guess. INFINITY where nothing is known. */
static struct time_spread run_in(const struct reserved_room *room, const struct slot_search *search,
                                 double stated_s)
{
    const struct expected_run *run = room->kind == RESERVED_FOR_SHARE
                                         ? expected_run_of(search->cycle, search->autocluster)
                                         : NULL;
    struct time_spread spread;

    for (size_t i = 0; i < RUN_TIME_QUANTILES; i++)
        spread.s[i] = run != NULL && run->has_basis ? fmin(run->spread.s[i], stated_s) : stated_s;
    return spread;
}

/* Where only a device is missing, the slot may well have cores and memory to spare. */
static bool is_worth_a_forecast(const struct cycle *cycle, slot_id slot,
                                const struct reserved_room *room, const struct time_spread *run)
{
    double wait_s = rough_wait_s(cycle, slot, room->need.of);

    if (wait_s <= 0)
        return forecast_is_within(cycle->forecasts, slot, JOBS_READ_MAX);
    return room->kind == RESERVED_FOR_SHARE &&
           forecast_is_within(cycle->forecasts, slot,
                              time_spread_median(run) < wait_s ? JOBS_READ_MAX : JOBS_READ_FREELY);
}

static bool fits_in_likely(const struct cycle *cycle, const struct placement *placement,
                           const struct reserved_room *room, const struct time_spread *run)
{
    const struct slot_forecast *forecast = forecast_of(cycle->forecasts, placement->slot);
    struct amounts free_now = match_index_free(cycle->index, placement->slot), rest = free_now;
    struct room_outlook alone = forecast_room(forecast, &room->need, &free_now);
    struct room_outlook in_time = forecast_room_as_of(forecast, &room->need, room->guesses_since);
    double far_s = SHORT_RUNS_AWAY * fmax(run->s[SHORT_QUANTILE], SHORT_RUN_LEAST_S);
    struct room_outlook beside;
    size_t harmless = 0, far = 0;

    amounts_subtract(&rest, &placement->taken);
    beside = forecast_room(forecast, &room->need, &rest);
    for (size_t future = 0; future < FUTURES; future++) {
        far += in_time.wait_s[future] >= far_s;
        for (size_t i = 0; i < RUN_TIME_QUANTILES; i++)
            harmless += beside.wait_s[future] <= alone.wait_s[future] ||
                        run->s[i] <= in_time.wait_s[future];
    }
    return (double)harmless >= LIKELY * FUTURES * RUN_TIME_QUANTILES || far > FUTURES / 2;
}

bool backfill_allows(void *context, const struct placement *placement)
{
    const struct slot_search *search = context;
    const struct cycle *cycle = search->cycle;
    const struct reserved_room *room = reserved_room_on(cycle, placement->slot);
    struct ad_view slot = match_index_view(cycle->index, placement->slot);
    struct time_spread run;
    double stated_s;

    if (value_is_true(
            eval_key(cycle->ev, cycle->keys[KEY_IS_BACKGROUND_JOB], &slot, &search->query.job)))
        return true;
    if (room == NULL)
        return false;
    stated_s = stated_run_s(search, &slot);
    if ((double)cycle->input->now + stated_s <=
        (double)reservation_on(cycle, placement->slot)->ready_at)
        return true;
    if (room->kind == RESERVED_FIRMLY)
        return false;
    run = run_in(room, search, stated_s);
    return is_worth_a_forecast(cycle, placement->slot, room, &run) &&
           fits_in_likely(cycle, placement, room, &run);
}
