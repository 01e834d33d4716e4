#include "negotiator/shares/slot_forecast.h"

#include <xxhash.h>

#define TYPICAL_RUN_S (6 * 3600.0)

struct running_job {
    const char *slot_name;
    struct amounts held;
    int64_t started_at; /* 0 if unknown */
};

struct job_end {
    double in_s;
    const struct running_job *job;
};

struct slot_forecast {
    int64_t now;
    struct amounts free; /* when it was made */
    size_t resource_count;
    bool has_basis;
    size_t job_count;
    struct running_job *jobs;
    struct job_end *ends[FUTURES]; /* each of all the jobs, the earliest first */
    size_t stated_count;
    struct job_end *stated_ends;
    struct time_spread unseen; /* for the jobs that are matched, but that no ad shows yet */
};

static int compare_ends(const void *left, const void *right)
{
    const struct job_end *a = left, *b = right;

    return a->in_s != b->in_s ? COMPARE(a->in_s, b->in_s)
                              : strcmp(a->job->slot_name, b->job->slot_name);
}

/* 0 if the slot gives none. */
static int64_t read_time(const struct cycle *cycle, const struct ad *slot, enum attribute_key key)
{
    int64_t time = 0;

    value_to_int(eval_key(cycle->ev, cycle->keys[key], &(struct ad_view){ .ad = slot }, NULL),
                 &time);
    return time > 0 ? time : 0;
}

static void read_job(const struct cycle *cycle, struct slot_forecast *forecast,
                     const struct slot_facts *slot)
{
    struct running_job *job = &forecast->jobs[forecast->job_count];
    int64_t stated_end = read_time(cycle, slot->ad, KEY_EXPECTED_END_TIME);
    uint64_t shuffle = XXH3_64bits(slot->name, strlen(slot->name));

    *job = (struct running_job){ slot->name, match_index_held(cycle->index, slot->id),
                                 read_time(cycle, slot->ad, KEY_JOB_START) };

    double start = (double)(job->started_at != 0 ? job->started_at : forecast->now);
    struct run_time_estimate estimate = run_times_estimate(
        cycle->input->run_times, &(struct job_profile){ slot->holder, job->held.of[RESOURCE_CPUS],
                                                        job->held.of[RESOURCE_MEMORY],
                                                        fmax((double)stated_end - start, 0) });
    struct time_spread left = run_time_left(&estimate, (double)forecast->now - start);

    /* An odd stride visits each quantile once, and other jobs have other strides and starts. */
    for (size_t i = 0; i < FUTURES; i++)
        forecast->ends[i][forecast->job_count] =
            (struct job_end){ left.s[(i * (shuffle | 1) + (shuffle >> 32)) % FUTURES], job };
    if (stated_end != 0)
        forecast->stated_ends[forecast->stated_count++] =
            (struct job_end){ (double)stated_end - (double)forecast->now, job };
    forecast->has_basis &= estimate.has_basis;
    forecast->job_count++;
}

static struct slot_forecast *make_forecast(const struct cycle *cycle, slot_id slot)
{
    struct slot_list children = match_index_children(cycle->index, slot);
    struct slot_forecast *forecast = arena_alloc(cycle->scratch, 1, sizeof(*forecast));
    struct run_time_estimate anyone =
        run_times_estimate(cycle->input->run_times, &(struct job_profile){ 0 });

    *forecast = (struct slot_forecast){
        .now = cycle->input->now,
        .free = match_index_free(cycle->index, slot),
        .resource_count = match_index_resource_count(cycle->index, slot),
        .has_basis = children.count > 0,
        .jobs = arena_alloc(cycle->scratch, children.count, sizeof(struct running_job)),
        .stated_ends = arena_alloc(cycle->scratch, children.count, sizeof(struct job_end)),
        .unseen = run_time_left(&anyone, 0),
    };
    for (size_t i = 0; i < FUTURES; i++)
        forecast->ends[i] = arena_alloc(cycle->scratch, children.count, sizeof(struct job_end));
    for (size_t i = 0; i < children.count; i++)
        read_job(cycle, forecast, match_index_slot(cycle->index, children.ids[i]));
    for (size_t i = 0; i < FUTURES; i++)
        qsort(forecast->ends[i], children.count, sizeof(struct job_end), compare_ends);
    qsort(forecast->stated_ends, forecast->stated_count, sizeof(struct job_end), compare_ends);
    return forecast;
}

bool forecast_is_within(const struct slot_forecasts *forecasts, slot_id slot, size_t jobs_max)
{
    return forecasts->jobs_read < jobs_max ||
           (forecasts->by_slot != NULL && forecasts->by_slot[slot] != NULL);
}

const struct slot_forecast *forecast_of(struct slot_forecasts *forecasts, slot_id slot)
{
    struct cycle *cycle = forecasts->cycle;

    if (forecasts->by_slot == NULL)
        forecasts->by_slot = arena_alloc(cycle->scratch, match_index_id_count(cycle->index),
                                         sizeof(const struct slot_forecast *));
    if (forecasts->by_slot[slot] == NULL) {
        forecasts->by_slot[slot] = make_forecast(cycle, slot);
        forecasts->jobs_read += forecasts->by_slot[slot]->job_count;
    }
    return forecasts->by_slot[slot];
}

bool forecast_has_basis(const struct slot_forecast *forecast)
{
    return forecast->has_basis;
}

static bool is_ready(const struct slot_forecast *forecast, const struct amounts *need,
                     const struct amounts *free_then)
{
    for (size_t i = 0; i < forecast->resource_count; i++) {
        if (need->of[i] > free_then->of[i])
            return false;
    }
    return true;
}

static void release(const struct slot_forecast *forecast, const struct running_job *job,
                    struct amounts *free_then)
{
    for (size_t i = 0; i < forecast->resource_count; i++)
        free_then->of[i] += job->held.of[i];
}

/* Passes over the jobs that started from `since` on. False if the others free too little. */
static bool live_future(const struct slot_forecast *forecast, size_t future,
                        const struct amounts *need, struct amounts *free_then, int64_t since,
                        struct room_outlook *outlook)
{
    const struct job_end *ends = forecast->ends[future];

    for (size_t i = 0; !is_ready(forecast, need, free_then); i++) {
        if (i == forecast->job_count)
            return false;
        if (ends[i].job->started_at >= since)
            continue;
        outlook->idle_core_s[future] += (ends[i].in_s - outlook->wait_s[future]) *
                                        fmin(free_then->of[RESOURCE_CPUS], need->of[RESOURCE_CPUS]);
        outlook->wait_s[future] = ends[i].in_s;
        release(forecast, ends[i].job, free_then);
    }
    return true;
}

struct room_outlook forecast_room(const struct slot_forecast *forecast, const struct amounts *need,
                                  const struct amounts *free_now)
{
    struct room_outlook outlook = { 0 };

    for (size_t i = 0; i < FUTURES; i++) {
        struct amounts free_then = *free_now;

        if (live_future(forecast, i, need, &free_then, INT64_MAX, &outlook))
            continue;
        outlook.wait_s[i] += forecast->unseen.s[i];
        outlook.idle_core_s[i] += forecast->unseen.s[i] * free_then.of[RESOURCE_CPUS];
    }
    return outlook;
}

struct room_outlook forecast_room_as_of(const struct slot_forecast *forecast,
                                        const struct amounts *need, int64_t since)
{
    struct room_outlook outlook = { 0 };
    struct amounts free_without = forecast->free;

    for (size_t i = 0; i < forecast->job_count; i++) {
        if (forecast->jobs[i].started_at >= since)
            release(forecast, &forecast->jobs[i], &free_without);
    }
    for (size_t i = 0; i < FUTURES; i++) {
        struct amounts free_then = free_without;

        live_future(forecast, i, need, &free_then, since, &outlook);
    }
    return outlook;
}

int64_t forecast_stated_time(const struct slot_forecast *forecast, const struct amounts *need,
                             const struct amounts *free_now)
{
    struct amounts free_then = *free_now;

    for (size_t i = 0; i < forecast->stated_count; i++) {
        release(forecast, forecast->stated_ends[i].job, &free_then);
        if (is_ready(forecast, need, &free_then))
            return forecast->now + (int64_t)fmin(forecast->stated_ends[i].in_s, INT32_MAX);
    }
    return 0;
}

/* Jobs end at random, so the wait grows with what is missing, and shrinks with their number. */
double rough_wait_s(const struct cycle *cycle, slot_id slot, const double need[STANDARD_RESOURCES])
{
    struct amounts free_now = match_index_free(cycle->index, slot);
    double jobs = (double)match_index_children(cycle->index, slot).count;
    double missing_part = 0;

    for (size_t i = 0; i < STANDARD_RESOURCES; i++) {
        if (need[i] > free_now.of[i])
            missing_part = fmax(missing_part, 1 - free_now.of[i] / need[i]);
    }
    return TYPICAL_RUN_S * missing_part * need[RESOURCE_CPUS] / (jobs + 1);
}
