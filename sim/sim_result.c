#include "sim/sim_result.h"

#include <math.h>
#include <sys/param.h>

#include "base/buf.h"
#include "report/units.h"

void result_destroy(struct sim_result *result)
{
    if (result == NULL)
        return;
    vec_foreach (group, &result->groups)
        free(group->name);
    vec_free(&result->groups);
    strvec_free(&result->notes);
    free(result->policy);
    free(result->title);
    free(result);
}

void result_note(struct sim_result *result, const char *format, ...)
{
    struct buf note = { 0 };
    va_list args;

    va_start(args, format);
    buf_vprintf(&note, format, args);
    va_end(args);
    vec_push(&result->notes, buf_take(&note));
}

int64_t result_timeline_step(const struct sim_result *result)
{
    int64_t cycles = howmany(result->duration_s, result->interval_s);

    return howmany(cycles, TIMELINE_POINTS) * result->interval_s;
}

size_t result_timeline_points(const struct sim_result *result)
{
    return (size_t)howmany(result->duration_s, result_timeline_step(result));
}

void result_begin_cycle(struct sim_result *result, int64_t elapsed_s)
{
    result->measuring = elapsed_s >= result->warmup_s;
}

/* A node knows only that no job took its free cores. The cycle knows why. */
static void explain_unmatched(struct pool_cores *cores, const struct decision *decision)
{
    static const enum unused_kind causes[] = { UNUSED_HELD, UNUSED_POLICY, UNUSED_NO_DEMAND,
                                               UNUSED_NO_MATCH };
    double unmatched = cores->unused[UNUSED_NO_MATCH], explained = 0;

    for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
        explained += decision->unused_cores[causes[i]];
    for (size_t i = 0; explained > 0 && i < ARRAY_SIZE(causes); i++)
        cores->unused[causes[i]] = unmatched * decision->unused_cores[causes[i]] / explained;
}

void pool_cores_add(struct pool_cores *sum, const struct pool_cores *more, double times)
{
    sum->capacity += times * more->capacity;
    sum->allocated += times * more->allocated;
    for (size_t kind = 0; kind < UNUSED_KIND_COUNT; kind++)
        sum->unused[kind] += times * more->unused[kind];
}

static void add_group(struct group_result *group, const struct group_figures *figures)
{
    double owed = fmin(figures->subtree_quota, figures->subtree_demand);

    group->held += figures->subtree_used;
    group->quota += figures->subtree_quota;
    group->owed += owed;
    group->delivered += fmin(figures->subtree_used, owed);
}

void result_end_cycle(struct sim_result *result, int64_t elapsed_s, const struct decision *decision,
                      struct pool_cores cores)
{
    size_t point = (size_t)(elapsed_s / result_timeline_step(result));

    explain_unmatched(&cores, decision);
    pool_cores_add(&result->timeline[point], &cores, 1);
    result->timeline_cycles[point]++;
    for (size_t i = 0; i < decision->groups.count; i++) {
        const struct group_figures *figures = &decision->groups.items[i];

        if (i == result->groups.count)
            vec_push(&result->groups, (struct group_result){ .name = xstrdup(figures->name),
                                                             .depth = figures->depth });
        result->groups.items[i].timeline[point] +=
            i > 0 ? figures->subtree_used : figures->own_used;
        if (result->measuring)
            add_group(&result->groups.items[i], figures);
    }
    if (result->measuring) {
        pool_cores_add(&result->sum, &cores, 1);
        result->cycles++;
    }
}

static struct width_result *width_class(struct sim_result *result, double cores)
{
    struct width_result *width = result->widths;

    for (unsigned widest = 1; cores > widest && width < result->widths + WIDTH_CLASSES - 1;
         widest *= 2)
        width++;
    width->narrowest = width->widest > 0 ? fmin(width->narrowest, cores) : cores;
    width->widest = fmax(width->widest, cores);
    return width;
}

void result_job_started(struct sim_result *result, double cores, int64_t waited_s)
{
    struct width_result *width;

    if (!result->measuring)
        return;
    width = width_class(result, cores);
    width->started++;
    width->wait_s += (double)waited_s;
    width->waits[lround(log2((double)waited_s + 1) * WAIT_BINS_PER_DOUBLING)]++;
}

void result_jobs_left_idle(struct sim_result *result, double cores, uint64_t count)
{
    width_class(result, cores)->still_idle += count;
}

static double fraction_of(double part, double whole)
{
    return whole > 0 ? part / whole : NAN;
}

double result_allocated(const struct sim_result *result)
{
    return fraction_of(result->sum.allocated, result->sum.capacity);
}

double result_used(const struct sim_result *result)
{
    double used = result->sum.capacity;

    for (size_t kind = 0; kind < UNUSED_KIND_COUNT; kind++)
        used -= result->sum.unused[kind];
    return fraction_of(fmax(used, 0), result->sum.capacity);
}

double result_pledge_met(const struct group_result *group)
{
    return fraction_of(group->delivered, group->owed);
}

double result_core_hours(const struct sim_result *result, double summed_cores)
{
    return summed_cores * (double)result->interval_s / HOUR_S;
}

double result_mean_wait(const struct width_result *width)
{
    return fraction_of(width->wait_s, (double)width->started);
}

double result_wait_quantile(const struct width_result *width, double fraction)
{
    uint64_t shorter = 0;

    for (size_t bin = 0; width->started > 0 && bin < WAIT_BINS; bin++) {
        shorter += width->waits[bin];
        if ((double)shorter >= fraction * (double)width->started)
            return exp2((double)bin / WAIT_BINS_PER_DOUBLING) - 1;
    }
    return NAN;
}
