#include "sim/verdict.h"

#include <math.h>

#include "report/units.h"

/* Closer than these, two policies did alike. */
#define FRACTION_TOLERANCE 0.0005
#define RELATIVE_TOLERANCE 0.02
#define ABSOLUTE_TOLERANCE 0.01

static double worst_pledge_met(const struct sim_result *result)
{
    const struct group_result *group = result_worst_served(result);

    return group != NULL ? result_pledge_met(group) : NAN;
}

static double widest_wait_h(const struct sim_result *result)
{
    const struct wait_figures *widest = result->widths + WIDTH_CLASSES - 1;

    while (widest > result->widths && widest->widest == 0)
        widest--;
    return waits_mean(widest) / HOUR_S;
}

/* The narrowest width of which jobs waited and none started, or NULL. */
static const struct wait_figures *starved_width(const struct sim_result *result)
{
    for (const struct wait_figures *width = result->widths; width < result->widths + WIDTH_CLASSES;
         width++) {
        if (width->widest > 0 && width->endings[WAIT_STARTED] == 0)
            return width;
    }
    return NULL;
}

/* Starving the wide jobs makes room for many narrow ones, which must not count as a gain. */
static double slowdown(const struct sim_result *result)
{
    return starved_width(result) == NULL ? waits_slowdown(&result->all_waits) : NAN;
}

static double badput_core_h(const struct sim_result *result)
{
    return result_core_hours(result, result->badput_core_s);
}

static const struct measure measures[] = {
    { "Cores kept busy", NULL, result_used },
    { "Pledge met of the worst served group", NULL, worst_pledge_met },
    { "Mean wait of the widest jobs", "h", widest_wait_h },
    { "Slowdown of all jobs", "times", slowdown },
    { "Work lost to evictions", "core-h", badput_core_h },
};

struct measure_range {
    const struct measure *measure;
    double best;
    double worst;
};

static struct measure_range range_of(const struct measure *measure, const resultvec *results)
{
    double least = NAN, most = NAN;

    vec_foreach (result, results) {
        least = fmin(least, measure->of(*result));
        most = fmax(most, measure->of(*result));
    }
    return measure->unit == NULL ? (struct measure_range){ measure, most, least }
                                 : (struct measure_range){ measure, least, most };
}

static bool is_as_good(const struct measure_range *range, double value)
{
    double gap = fabs(value - range->best);

    return range->measure->unit == NULL
               ? gap < FRACTION_TOLERANCE
               : gap < fmax(RELATIVE_TOLERANCE * value, ABSOLUTE_TOLERANCE);
}

/* Shares of the pool go first, by the widest gap. A queue that is kept full makes any wait long. */
static int compare_ranges(const void *left, const void *right)
{
    const struct measure_range *a = left, *b = right;

    if (a->measure->unit == NULL && b->measure->unit == NULL &&
        a->best - a->worst != b->best - b->worst)
        return COMPARE(b->best - b->worst, a->best - a->worst);
    return COMPARE(a->measure, b->measure);
}

static void print_amount(struct buf *out, const struct measure *measure, double value,
                         const char *percent)
{
    if (measure->unit == NULL) {
        buf_printf(out, "%.1f %s", 100 * value, percent);
    } else {
        number_print(out, value, value < 100 ? 2 : 0);
        buf_printf(out, " %s", measure->unit);
    }
}

static void print_lead_over(struct buf *out, const struct measure_range *range,
                            const struct sim_result *other)
{
    const struct measure *measure = range->measure;

    if (measure->unit == NULL) {
        print_amount(out, measure, range->best - measure->of(other), "points more");
    } else {
        buf_printf(out, "%.0f %% less", 100 * (1 - range->best / measure->of(other)));
    }
    buf_printf(out, " than %s (", other->policy);
    print_amount(out, measure, measure->of(other), "%");
    buf_putc(out, ')');
}

/* The best of those that fall short of the best, or with `is_last` the worst. */
static const struct sim_result *runner_up(const struct measure_range *range,
                                          const resultvec *results, bool is_last)
{
    const struct sim_result *found = results->items[0];
    double found_gap = NAN;

    vec_foreach (result, results) {
        double value = range->measure->of(*result), gap = fabs(value - range->best);

        if (!isnan(value) && !is_as_good(range, value) &&
            !(is_last ? gap <= found_gap : gap >= found_gap)) {
            found = *result;
            found_gap = gap;
        }
    }
    return found;
}

static char *sentence_on(const struct measure_range *range, const resultvec *results)
{
    const struct measure *measure = range->measure;
    const struct sim_result *second = runner_up(range, results, false);
    const struct sim_result *last = runner_up(range, results, true);
    struct buf out = { 0 };
    size_t leaders = 0;

    buf_printf(&out, "%s: ", measure->name);
    vec_foreach (result, results) {
        if (is_as_good(range, measure->of(*result)))
            buf_printf(&out, "%s%s", leaders++ > 0 ? " and " : "", (*result)->policy);
    }
    buf_puts(&out, " did best, with ");
    print_amount(&out, measure, range->best, "%");
    buf_puts(&out, ", which is ");
    print_lead_over(&out, range, second);
    if (last != second) {
        buf_puts(&out, " and ");
        print_lead_over(&out, range, last);
    }
    buf_putc(&out, '.');
    return out.data;
}

struct verdict verdict_on(const resultvec *results)
{
    struct verdict verdict = { .lead = measures };
    struct measure_range differing[ARRAY_SIZE(measures)];
    size_t count = 0;

    for (size_t i = 0; i < ARRAY_SIZE(measures); i++) {
        differing[count] = range_of(&measures[i], results);
        count +=
            !isnan(differing[count].best) && !is_as_good(&differing[count], differing[count].worst);
    }
    qsort(differing, count, sizeof(*differing), compare_ranges);
    for (size_t i = 0; i < count; i++)
        vec_push(&verdict.sentences, sentence_on(&differing[i], results));
    if (count == 0 && results->count > 1)
        vec_push(&verdict.sentences, xstrdup("The policies did alike, in use, pledges and waits."));
    vec_foreach (result, results) {
        const struct wait_figures *starved = starved_width(*result);

        if (starved != NULL)
            vec_push(&verdict.sentences,
                     xasprintf("Under %s no %g-core job ever started, so its waits are only lower "
                               "bounds, and its slowdown is not ranked.",
                               (*result)->policy, starved->widest));
    }
    if (count > 0 && results->items[0]->runs == 1)
        vec_push(&verdict.sentences,
                 xstrdup("Each policy ran once. With -seeds, the spread shows what is chance."));
    if (count > 0)
        verdict.lead = differing[0].measure;
    return verdict;
}
