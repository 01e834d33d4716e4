/* comparison_tables.c - the comparison as tables, for the terminal and the page. */
#include <math.h>

#include "report/escape.h"
#include "report/units.h"
#include "sim/verdict.h"

static const struct column policy_column = { .heading = "Policy" };

static struct table *overview(const resultvec *results)
{
    const struct column columns[] = {
        policy_column,
        { "Allocated", .type = COLUMN_PERCENT, .decimals = 1,
          .meaning = "The part of the cores that jobs held." },
        { "Used", .type = COLUMN_PERCENT, .decimals = 1,
          .meaning = "The part that they kept busy." },
        { "Worst pledge", .type = COLUMN_PERCENT, .decimals = 1,
          .meaning = "The least that a group got of what it was pledged and had jobs for." },
        { "Of group", .type = COLUMN_TEXT },
        { "Jobs done", .type = COLUMN_NUMBER },
        { "Evictions", .type = COLUMN_NUMBER },
        { "Badput core-h", .type = COLUMN_NUMBER,
          .meaning = "The work that evicted jobs had done." },
    };
    struct table *table = table_create(columns, ARRAY_SIZE(columns));

    vec_foreach (result, results) {
        const struct group_result *worst = result_worst_served(*result);

        table_text(table, (*result)->policy);
        table_real(table, result_allocated(*result));
        table_real(table, result_used(*result));
        table_real(table, worst != NULL ? result_pledge_met(worst) : NAN);
        table_text(table, worst != NULL ? worst->name : NULL);
        table_real(table, result_per_run(*result, (double)(*result)->completed));
        table_real(table, result_per_run(*result, (double)(*result)->evictions));
        table_real(table, result_core_hours(*result, (*result)->badput_core_s));
    }
    return table;
}

static struct table *pledges(const resultvec *results)
{
    const struct column columns[] = {
        policy_column,
        { "Group", .type = COLUMN_TEXT },
        { "Mean quota", .type = COLUMN_NUMBER, .meaning = "The cores pledged to it, over time." },
        { "Mean held", .type = COLUMN_NUMBER },
        { "Pledge met", .type = COLUMN_PERCENT, .decimals = 1,
          .meaning =
              "Counts only the part of the quota that it had jobs for, and no use above it." },
    };
    struct table *table = table_create(columns, ARRAY_SIZE(columns));

    vec_foreach (result, results) {
        vec_foreach (group, &(*result)->groups) {
            if (group->depth == 0)
                continue;
            table_text(table, (*result)->policy);
            table_text(table, group->name);
            table_real(table, result_mean(*result, group->quota));
            table_real(table, result_mean(*result, group->held));
            table_real(table, result_pledge_met(group));
        }
    }
    return table;
}

static struct table *gpus(const resultvec *results)
{
    const struct column columns[] = {
        policy_column,
        { "GPUs", .type = COLUMN_NUMBER },
        { "Allocated", .type = COLUMN_PERCENT, .decimals = 1 },
        { "Unused GPU-h", .type = COLUMN_NUMBER },
    };
    struct table *table = table_create(columns, ARRAY_SIZE(columns));

    vec_foreach (result, results) {
        const struct pool_cores *sum = &(*result)->sum;

        if (sum->gpus <= 0)
            continue;
        table_text(table, (*result)->policy);
        table_real(table, result_mean(*result, sum->gpus));
        table_real(table, result_gpus_allocated(*result));
        table_real(table, result_core_hours(*result, sum->gpus - sum->allocated_gpus));
    }
    return table;
}

bool comparison_has_unused(const resultvec *results, size_t kind)
{
    vec_foreach (result, results) {
        if (result_core_hours(*result, (*result)->sum.unused[kind]) >= 0.5)
            return true;
    }
    return false;
}

static struct table *unused(const resultvec *results)
{
    struct column columns[1 + UNUSED_KIND_COUNT] = { policy_column };
    size_t kinds[UNUSED_KIND_COUNT], count = 0;
    struct table *table;

    for (size_t kind = 0; kind < UNUSED_KIND_COUNT; kind++) {
        if (comparison_has_unused(results, kind)) {
            kinds[count++] = kind;
            columns[count] = (struct column){ unused_label(kind), .type = COLUMN_NUMBER,
                                              .meaning = unused_meaning(kind) };
        }
    }
    table = table_create(columns, 1 + count);
    for (size_t row = 0; count > 0 && row < results->count; row++) {
        const struct sim_result *result = results->items[row];

        table_text(table, result->policy);
        for (size_t i = 0; i < count; i++)
            table_real(table, fmax(result_core_hours(result, result->sum.unused[kinds[i]]), 0));
    }
    return table;
}

static void add_wait_figures(struct table *table, const struct sim_result *result,
                             const struct wait_figures *waits)
{
    table_real(table, result_per_run(result, (double)waits->endings[WAIT_STARTED]));
    table_real(table, result_per_run(result, (double)waits->endings[WAIT_CUT_SHORT]));
    table_real(table, waits_mean(waits) / HOUR_S);
    table_real(table, waits_quantile(waits, 0.5) / HOUR_S);
    table_real(table, waits_quantile(waits, 0.95) / HOUR_S);
    table_real(table, waits_longest(waits) / HOUR_S);
    table_real(table, waits_slowdown(waits));
    table_real(table, result_per_run(result, (double)waits_never_started(waits)));
}

static void add_wait_rows(struct table *table, const struct sim_result *result)
{
    size_t rows_before = table_rows(table);

    for (const struct wait_figures *width = result->widths; width < result->widths + WIDTH_CLASSES;
         width++) {
        if (width->widest == 0)
            continue;
        table_text(table, result->policy);
        if (width->narrowest < width->widest)
            table_textf(table, "%g-%g", width->narrowest, width->widest);
        else
            table_textf(table, "%g", width->widest);
        add_wait_figures(table, result, width);
    }
    if (table_rows(table) > rows_before + 1) {
        table_text(table, result->policy);
        table_text(table, "all");
        add_wait_figures(table, result, &result->all_waits);
    }
}

static struct table *waits(const resultvec *results)
{
    const struct column columns[] = {
        policy_column,
        { "Cores", .flush_right = true },
        { "Started", .type = COLUMN_NUMBER },
        { "Idle at end", .type = COLUMN_NUMBER },
        { "Mean h", .type = COLUMN_NUMBER, .decimals = 2,
          .meaning = "A job that never started counts with the time that it had waited." },
        { "Median h", .type = COLUMN_NUMBER, .decimals = 2 },
        { "95th percentile h", .type = COLUMN_NUMBER, .decimals = 2 },
        { "Longest h", .type = COLUMN_NUMBER, .decimals = 2 },
        { "Slowdown", .type = COLUMN_NUMBER, .decimals = 2,
          .meaning = "Wait plus run time, over the run time or ten minutes if that is more." },
        { "Never started", .type = COLUMN_NUMBER,
          .meaning = "Those idle at the end, and those that were withdrawn." },
    };
    struct table *table = table_create(columns, ARRAY_SIZE(columns));

    vec_foreach (result, results)
        add_wait_rows(table, *result);
    return table;
}

static struct table *expected_starts(const resultvec *results)
{
    const struct column columns[] = {
        policy_column,
        { "In range", .type = COLUMN_PERCENT, .decimals = 1,
          .meaning = "Jobs that started within the range that allot why first gave them." },
        { "Earlier", .type = COLUMN_PERCENT, .decimals = 1 },
        { "Later", .type = COLUMN_PERCENT, .decimals = 1 },
        { "Jobs without one", .type = COLUMN_NUMBER },
    };
    struct table *table = table_create(columns, ARRAY_SIZE(columns));

    vec_foreach (result, results) {
        if (isnan(result_verdict_part(*result, STARTED_IN_RANGE)))
            continue;
        table_text(table, (*result)->policy);
        table_real(table, result_verdict_part(*result, STARTED_IN_RANGE));
        table_real(table, result_verdict_part(*result, STARTED_EARLIER));
        table_real(table, result_verdict_part(*result, STARTED_LATER));
        table_real(table, result_per_run(*result, (double)(*result)->verdicts[HAD_NO_ESTIMATE]));
    }
    return table;
}

static void add_spread_cell(struct table *table, const struct spread *spread, double value)
{
    if (isnan(value))
        table_blank(table);
    else if (spread->is_fraction)
        table_textf(table, "%.2f %%", 100 * value);
    else
        table_textf(table, "%.2f", value);
}

static struct table *spreads(const resultvec *results)
{
    const struct column columns[] = {
        policy_column,
        { "Figure", .type = COLUMN_TEXT },
        { "Mean", .flush_right = true },
        { "Deviation", .flush_right = true,
          .meaning = "The standard deviation from seed to seed." },
        { "Least", .flush_right = true },
        { "Most", .flush_right = true },
    };
    struct table *table = table_create(columns, ARRAY_SIZE(columns));

    vec_foreach (result, results) {
        vec_foreach (spread, &(*result)->spreads) {
            struct spread_summary summary = spread_summarize(spread);

            table_text(table, (*result)->policy);
            table_text(table, spread->name);
            add_spread_cell(table, spread, summary.mean);
            add_spread_cell(table, spread, summary.deviation);
            add_spread_cell(table, spread, summary.least);
            add_spread_cell(table, spread, summary.most);
        }
    }
    return table;
}

const struct comparison_table comparison_tables[] = {
    { "Comparison", overview },
    { "Pledges", pledges },
    { "GPUs", gpus },
    { "Unused core-hours by reason", unused },
    { "Waits by job width", waits },
    { "Expected starts", expected_starts },
    { "Spread over seeds", spreads },
};
const size_t comparison_table_count = ARRAY_SIZE(comparison_tables);

static void describe_time(struct buf *out, double seconds)
{
    bool in_days = seconds >= DAY_S;
    double number = round(seconds / (in_days ? DAY_S : HOUR_S) * 10) / 10;

    buf_printf(out, "%g %s%s", number, in_days ? "day" : "hour", number == 1 ? "" : "s");
}

void comparison_describe(struct buf *out, const struct sim_result *result)
{
    if (result->measured_s > 0)
        buf_printf(out, "%.0f cores, ", result_mean(result, result->sum.capacity));
    describe_time(out, result_per_run(result, result->measured_s));
    buf_puts(out, " measured");
    if (result->warmup_s > 0) {
        buf_puts(out, " after a warm-up of ");
        describe_time(out, (double)result->warmup_s);
    }
    if (result->min_interval_s >= result->interval_s)
        buf_printf(out, ", a cycle every %lld s", (long long)result->min_interval_s);
    else if (result->min_interval_s > 0)
        buf_printf(out, ", cycles at least %lld s apart", (long long)result->min_interval_s);
    else
        buf_puts(out, ", a cycle on each change");
    if (result->has_htcondor_daemons)
        buf_puts(out, ", HTCondor's daemons");
    if (result->runs > 1)
        buf_printf(out, ", the mean of %u seeds", result->runs);
}

void comparison_text(struct buf *out, const resultvec *results)
{
    struct verdict verdict = verdict_on(results);

    escape_terminal(out, results->items[0]->title);
    buf_putc(out, '\n');
    comparison_describe(out, results->items[0]);
    buf_puts(out, verdict.sentences.count > 0 ? "\n\n" : "\n");
    vec_foreach (sentence, &verdict.sentences) {
        escape_terminal(out, *sentence);
        buf_putc(out, '\n');
    }
    strvec_free(&verdict.sentences);
    for (size_t i = 0; i < comparison_table_count; i++) {
        struct table *table = comparison_tables[i].build(results);

        if (table_rows(table) > 0) {
            buf_printf(out, "\n%s\n", comparison_tables[i].heading);
            table_write(table, TABLE_TEXT, out);
            table_write_meanings(table, TABLE_TEXT, out);
        }
        table_destroy(table);
    }
}
