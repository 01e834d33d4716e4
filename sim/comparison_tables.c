/* comparison_tables.c - the comparison as tables, for the terminal and the page. */
#include <math.h>

#include "report/escape.h"
#include "report/units.h"
#include "sim/comparison.h"

static const struct column policy_column = { .heading = "Policy" };

static double worst_pledge(const struct sim_result *result, const char **name)
{
    double worst = NAN;

    *name = NULL;
    vec_foreach (group, &result->groups) {
        double met = result_pledge_met(group);

        if (group->depth > 0 && !isnan(met) && !(met >= worst)) {
            worst = met;
            *name = group->name;
        }
    }
    return worst;
}

static struct table *overview(const resultvec *results)
{
    const struct column columns[] = {
        policy_column,
        { "Allocated", .type = COLUMN_PERCENT, .decimals = 1 },
        { "Used", .type = COLUMN_PERCENT, .decimals = 1 },
        { "Worst pledge", .type = COLUMN_PERCENT, .decimals = 1 },
        { "Of group", .type = COLUMN_TEXT },
        { "Jobs done", .type = COLUMN_NUMBER },
        { "Evictions", .type = COLUMN_NUMBER },
        { "Badput core-h", .type = COLUMN_NUMBER },
    };
    struct table *table = table_create(columns, ARRAY_SIZE(columns));

    vec_foreach (result, results) {
        const char *group;

        table_text(table, (*result)->policy);
        table_real(table, result_allocated(*result));
        table_real(table, result_used(*result));
        table_real(table, worst_pledge(*result, &group));
        table_text(table, group);
        table_int(table, (int64_t)(*result)->completed);
        table_int(table, (int64_t)(*result)->evictions);
        table_real(table, (*result)->badput_core_s / HOUR_S);
    }
    return table;
}

static struct table *pledges(const resultvec *results)
{
    const struct column columns[] = {
        policy_column,
        { "Group", .type = COLUMN_TEXT },
        { "Mean quota", .type = COLUMN_NUMBER },
        { "Mean held", .type = COLUMN_NUMBER },
        { "Pledge met", .type = COLUMN_PERCENT, .decimals = 1 },
    };
    struct table *table = table_create(columns, ARRAY_SIZE(columns));

    vec_foreach (result, results) {
        vec_foreach (group, &(*result)->groups) {
            if (group->depth == 0)
                continue;
            table_text(table, (*result)->policy);
            table_text(table, group->name);
            table_real(table, group->quota / (double)(*result)->cycles);
            table_real(table, group->held / (double)(*result)->cycles);
            table_real(table, result_pledge_met(group));
        }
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
            columns[count] = (struct column){ unused_label(kind), .type = COLUMN_NUMBER };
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

static struct table *waits(const resultvec *results)
{
    const struct column columns[] = {
        policy_column,
        { "Cores", .flush_right = true },
        { "Started", .type = COLUMN_NUMBER },
        { "Idle at end", .type = COLUMN_NUMBER },
        { "Mean h", .type = COLUMN_NUMBER, .decimals = 2 },
        { "Median h", .type = COLUMN_NUMBER, .decimals = 2 },
        { "95th percentile h", .type = COLUMN_NUMBER, .decimals = 2 },
    };
    struct table *table = table_create(columns, ARRAY_SIZE(columns));

    for (size_t i = 0; i < results->count * WIDTH_CLASSES; i++) {
        const struct sim_result *result = results->items[i / WIDTH_CLASSES];
        const struct width_result *width = &result->widths[i % WIDTH_CLASSES];

        if (width->widest == 0)
            continue;
        table_text(table, result->policy);
        if (width->narrowest < width->widest)
            table_textf(table, "%g-%g", width->narrowest, width->widest);
        else
            table_textf(table, "%g", width->widest);
        table_int(table, (int64_t)width->started);
        table_int(table, (int64_t)width->still_idle);
        table_real(table, result_mean_wait(width) / HOUR_S);
        table_real(table, result_wait_quantile(width, 0.5) / HOUR_S);
        table_real(table, result_wait_quantile(width, 0.95) / HOUR_S);
    }
    return table;
}

const struct comparison_table comparison_tables[] = {
    { "Comparison", overview },
    { "Pledges", pledges },
    { "Unused core-hours by reason", unused },
    { "Waits by job width", waits },
};
const size_t comparison_table_count = ARRAY_SIZE(comparison_tables);

static void describe_time(struct buf *out, int64_t seconds)
{
    bool in_days = seconds >= DAY_S;
    double number = round((double)seconds / (in_days ? DAY_S : HOUR_S) * 10) / 10;

    buf_printf(out, "%g %s%s", number, in_days ? "day" : "hour", number == 1 ? "" : "s");
}

void comparison_describe(struct buf *out, const struct sim_result *result)
{
    buf_printf(out, "%.0f cores, ", result->sum.capacity / (double)result->cycles);
    describe_time(out, result->duration_s - result->warmup_s);
    buf_puts(out, " measured");
    if (result->warmup_s > 0) {
        buf_puts(out, " after a warm-up of ");
        describe_time(out, result->warmup_s);
    }
    buf_printf(out, ", a cycle every %lld s", (long long)result->interval_s);
}

void comparison_text(struct buf *out, const resultvec *results)
{
    escape_terminal(out, results->items[0]->title);
    buf_putc(out, '\n');
    comparison_describe(out, results->items[0]);
    buf_putc(out, '\n');
    for (size_t i = 0; i < comparison_table_count; i++) {
        struct table *table = comparison_tables[i].build(results);

        if (table_rows(table) > 0) {
            buf_printf(out, "\n%s\n", comparison_tables[i].heading);
            table_write(table, TABLE_TEXT, out);
        }
        table_destroy(table);
    }
}
