#include "sim/sim_result.h"

#include <math.h>

#include "base/buf.h"
#include "report/units.h"

/* Without a bound, the jobs of a few seconds would decide the mean slowdown. */
#define SLOWDOWN_LEAST_RUN_S (10.0 * MINUTE_S)

void result_destroy(struct sim_result *result)
{
    if (result == NULL)
        return;
    vec_foreach (group, &result->groups)
        free(group->name);
    vec_free(&result->groups);
    vec_foreach (spread, &result->spreads) {
        free(spread->name);
        vec_free(&spread->values);
    }
    vec_free(&result->spreads);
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

void pool_cores_add(struct pool_cores *sum, const struct pool_cores *more, double times)
{
    sum->capacity += times * more->capacity;
    sum->allocated += times * more->allocated;
    sum->gpus += times * more->gpus;
    sum->allocated_gpus += times * more->allocated_gpus;
    for (size_t kind = 0; kind < UNUSED_KIND_COUNT; kind++)
        sum->unused[kind] += times * more->unused[kind];
}

/*
 * A node knows only that no job took its free cores, and the cycle knows why. Those that have come
 * free since then stay unmatched.
 */
static void explain_unmatched(struct pool_cores *cores, const struct decision *decision)
{
    static const enum unused_kind causes[] = { UNUSED_RESERVED, UNUSED_POLICY, UNUSED_NO_DEMAND,
                                               UNUSED_REFUSING };
    double unmatched = cores->unused[UNUSED_NO_MATCH];
    double explained = decision->unused_cores[UNUSED_NO_MATCH];

    for (size_t i = 0; i < ARRAY_SIZE(causes); i++)
        explained += decision->unused_cores[causes[i]];
    for (size_t i = 0; explained > 0 && i < ARRAY_SIZE(causes); i++) {
        double part = decision->unused_cores[causes[i]] * fmin(unmatched / explained, 1);

        cores->unused[causes[i]] += part;
        cores->unused[UNUSED_NO_MATCH] -= part;
    }
}

static void add_group(struct group_result *group, const struct group_figures *figures,
                      double seconds)
{
    double owed = fmin(figures->subtree_quota, figures->subtree_demand);

    group->held += seconds * figures->subtree_used;
    group->quota += seconds * figures->subtree_quota;
    group->owed += seconds * owed;
    group->delivered += seconds * fmin(figures->subtree_used, owed);
}

static void double_timeline_step(struct sim_result *result)
{
    for (size_t point = 1; point < TIMELINE_POINTS; point++) {
        pool_cores_add(&result->timeline[point / 2], &result->timeline[point], 1);
        result->timeline[point] = (struct pool_cores){ 0 };
        vec_foreach (group, &result->groups) {
            group->timeline[point / 2] += group->timeline[point];
            group->timeline[point] = 0;
        }
    }
    result->timeline_step_s *= 2;
}

static void extend_timeline(struct sim_result *result, double until, const struct pool_cores *cores,
                            const struct decision *decision)
{
    while (until > (double)(TIMELINE_POINTS * result->timeline_step_s))
        double_timeline_step(result);
    while (result->elapsed_s < until) {
        int64_t point = (int64_t)result->elapsed_s / result->timeline_step_s;
        double end = fmin((double)((point + 1) * result->timeline_step_s), until);
        double seconds = end - result->elapsed_s;

        pool_cores_add(&result->timeline[point], cores, seconds);
        for (size_t i = 0; i < decision->groups.count; i++) {
            const struct group_figures *figures = &decision->groups.items[i];

            result->groups.items[i].timeline[point] +=
                seconds * (i > 0 ? figures->subtree_used : figures->own_used);
        }
        result->elapsed_s = end;
    }
}

void result_pass_time(struct sim_result *result, double until, struct pool_cores cores,
                      const struct decision *decision)
{
    static const struct decision none;
    double measured_s = fmax(until - fmax(result->elapsed_s, (double)result->warmup_s), 0);

    if (decision == NULL)
        decision = &none;
    explain_unmatched(&cores, decision);
    for (size_t i = 0; i < decision->groups.count; i++) {
        const struct group_figures *figures = &decision->groups.items[i];

        if (i == result->groups.count)
            vec_push(&result->groups, (struct group_result){ .name = xstrdup(figures->name),
                                                             .depth = figures->depth });
        add_group(&result->groups.items[i], figures, measured_s);
    }
    pool_cores_add(&result->sum, &cores, measured_s);
    result->measured_s += measured_s;
    extend_timeline(result, until, &cores, decision);
}

bool result_is_measuring(const struct sim_result *result, double now)
{
    return now >= (double)result->warmup_s;
}

static void note_widths(struct wait_figures *waits, double narrowest, double widest)
{
    waits->narrowest = waits->widest > 0 ? fmin(waits->narrowest, narrowest) : narrowest;
    waits->widest = fmax(waits->widest, widest);
}

static void add_wait(struct wait_figures *waits, const struct job_wait *wait)
{
    double slowdown = (wait->waited_s + wait->run_s) / fmax(wait->run_s, SLOWDOWN_LEAST_RUN_S);

    note_widths(waits, wait->cores, wait->cores);
    waits->endings[wait->ending] += wait->count;
    waits->wait_s += wait->count * wait->waited_s;
    waits->slowdown += wait->count * fmax(slowdown, 1);
    waits->longest_s = fmax(waits->longest_s, wait->waited_s);
    waits->bins[lround(log2(wait->waited_s + 1) * WAIT_BINS_PER_DOUBLING)] += wait->count;
}

void result_add_wait(struct sim_result *result, double now, struct job_wait wait)
{
    size_t width = 0;

    if (!result_is_measuring(result, now))
        return;
    while (wait.cores > (double)(1U << width) && width < WIDTH_CLASSES - 1)
        width++;
    add_wait(&result->widths[width], &wait);
    add_wait(&result->all_waits, &wait);
}

void result_judge_estimate(struct sim_result *result, double now,
                           const struct start_estimate *estimate, int64_t epoch,
                           enum wait_ending ending)
{
    if (!result_is_measuring(result, now) || (estimate->no_basis == NULL && estimate->latest == 0))
        return;
    if (estimate->no_basis != NULL)
        result->verdicts[HAD_NO_ESTIMATE]++;
    else if (epoch > estimate->latest)
        result->verdicts[STARTED_LATER]++;
    else if (ending == WAIT_STARTED)
        result->verdicts[epoch < estimate->earliest ? STARTED_EARLIER : STARTED_IN_RANGE]++;
}

double result_verdict_part(const struct sim_result *result, enum estimate_verdict verdict)
{
    uint64_t judged = result->verdicts[STARTED_IN_RANGE] + result->verdicts[STARTED_EARLIER] +
                      result->verdicts[STARTED_LATER];

    return judged > 0 ? (double)result->verdicts[verdict] / (double)judged : NAN;
}

static void merge_waits(struct wait_figures *waits, const struct wait_figures *more)
{
    if (more->widest > 0)
        note_widths(waits, more->narrowest, more->widest);
    for (size_t i = 0; i < WAIT_ENDING_COUNT; i++)
        waits->endings[i] += more->endings[i];
    waits->wait_s += more->wait_s;
    waits->slowdown += more->slowdown;
    waits->longest_s = fmax(waits->longest_s, more->longest_s);
    for (size_t bin = 0; bin < WAIT_BINS; bin++)
        waits->bins[bin] += more->bins[bin];
}

/* Takes over `name`. */
static void add_value(struct sim_result *result, char *name, bool is_fraction, double value)
{
    struct spread *found = NULL;

    vec_foreach (spread, &result->spreads) {
        if (strcmp(spread->name, name) == 0)
            found = spread;
    }
    if (found == NULL && !isnan(value)) {
        vec_push(&result->spreads, (struct spread){ xstrdup(name), .is_fraction = is_fraction });
        found = &vec_last(&result->spreads);
    }
    if (found != NULL && !isnan(value))
        vec_push(&found->values, value);
    free(name);
}

static void add_to_spreads(struct sim_result *result, const struct sim_result *run)
{
    add_value(result, xstrdup("allocated"), true, result_allocated(run));
    add_value(result, xstrdup("used"), true, result_used(run));
    add_value(result, xstrdup("gpus_allocated"), true, result_gpus_allocated(run));
    add_value(result, xstrdup("jobs_done"), false, (double)run->completed);
    vec_foreach (group, &run->groups) {
        if (group->depth == 0)
            continue;
        add_value(result, xasprintf("groups.%s.pledge_met", group->name), true,
                  result_pledge_met(group));
        add_value(result, xasprintf("groups.%s.mean_held", group->name), false,
                  result_mean(run, group->held));
    }
    add_value(result, xstrdup("all_waits.mean_s"), false, waits_mean(&run->all_waits));
    add_value(result, xstrdup("all_waits.longest_s"), false, waits_longest(&run->all_waits));
    add_value(result, xstrdup("all_waits.slowdown"), false, waits_slowdown(&run->all_waits));
    for (size_t i = 0; i < WIDTH_CLASSES; i++)
        add_value(result, xasprintf("waits.%u.mean_s", 1U << i), false,
                  waits_mean(&run->widths[i]));
}

void result_merge(struct sim_result *result, struct sim_result *run)
{
    if (result->runs == 1)
        add_to_spreads(result, result);
    add_to_spreads(result, run);
    result->runs++;
    result->measured_s += run->measured_s;
    pool_cores_add(&result->sum, &run->sum, 1);
    for (size_t i = 0; i < result->groups.count && i < run->groups.count; i++) {
        result->groups.items[i].held += run->groups.items[i].held;
        result->groups.items[i].quota += run->groups.items[i].quota;
        result->groups.items[i].owed += run->groups.items[i].owed;
        result->groups.items[i].delivered += run->groups.items[i].delivered;
    }
    merge_waits(&result->all_waits, &run->all_waits);
    for (size_t i = 0; i < WIDTH_CLASSES; i++)
        merge_waits(&result->widths[i], &run->widths[i]);
    for (size_t i = 0; i < VERDICT_COUNT; i++)
        result->verdicts[i] += run->verdicts[i];
    result->completed += run->completed;
    result->evictions += run->evictions;
    result->oversubscribed += run->oversubscribed;
    result->drains += run->drains;
    result->badput_core_s += run->badput_core_s;
    result_destroy(run);
}

size_t result_timeline_points(const struct sim_result *result)
{
    return (size_t)ceil(result->elapsed_s / (double)result->timeline_step_s);
}

double result_timeline_span(const struct sim_result *result, size_t point)
{
    double step_s = (double)result->timeline_step_s;

    return fmin(result->elapsed_s - (double)point * step_s, step_s);
}

static double fraction_of(double part, double whole)
{
    return whole > 0 ? part / whole : NAN;
}

double result_allocated(const struct sim_result *result)
{
    return fraction_of(result->sum.allocated, result->sum.capacity);
}

double result_gpus_allocated(const struct sim_result *result)
{
    return fraction_of(result->sum.allocated_gpus, result->sum.gpus);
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

const struct group_result *result_worst_served(const struct sim_result *result)
{
    const struct group_result *worst = NULL;

    vec_foreach (group, &result->groups) {
        if (group->depth > 0 && group->owed > 0 &&
            (worst == NULL || result_pledge_met(group) < result_pledge_met(worst)))
            worst = group;
    }
    return worst;
}

double result_mean(const struct sim_result *result, double sum)
{
    return fraction_of(sum, result->measured_s);
}

double result_per_run(const struct sim_result *result, double sum)
{
    return sum / result->runs;
}

double result_core_hours(const struct sim_result *result, double core_s)
{
    return result_per_run(result, core_s) / HOUR_S;
}

uint64_t waits_never_started(const struct wait_figures *waits)
{
    return waits->endings[WAIT_WITHDRAWN] + waits->endings[WAIT_CUT_SHORT];
}

static double waits_count(const struct wait_figures *waits)
{
    return (double)(waits->endings[WAIT_STARTED] + waits_never_started(waits));
}

double waits_mean(const struct wait_figures *waits)
{
    return fraction_of(waits->wait_s, waits_count(waits));
}

double waits_longest(const struct wait_figures *waits)
{
    return waits_count(waits) > 0 ? waits->longest_s : NAN;
}

double waits_quantile(const struct wait_figures *waits, double fraction)
{
    uint64_t shorter = 0;

    for (size_t bin = 0; waits_count(waits) > 0 && bin < WAIT_BINS; bin++) {
        shorter += waits->bins[bin];
        if ((double)shorter >= fraction * waits_count(waits))
            return fmin(exp2((double)bin / WAIT_BINS_PER_DOUBLING) - 1, waits->longest_s);
    }
    return NAN;
}

double waits_slowdown(const struct wait_figures *waits)
{
    return fraction_of(waits->slowdown, waits_count(waits));
}

struct spread_summary spread_summarize(const struct spread *spread)
{
    struct spread_summary summary = { .least = INFINITY, .most = -INFINITY };
    double count = (double)spread->values.count, squares = 0;

    vec_foreach (value, &spread->values) {
        summary.mean += *value / count;
        summary.least = fmin(summary.least, *value);
        summary.most = fmax(summary.most, *value);
    }
    vec_foreach (value, &spread->values)
        squares += (*value - summary.mean) * (*value - summary.mean);
    summary.deviation = sqrt(fraction_of(squares, count - 1));
    return summary;
}
