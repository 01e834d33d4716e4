#include "accountant/usage_report.h"

#include <math.h>
#include <time.h>

#include "report/page.h"
#include "report/units.h"

enum {
    CHARTED_SUBMITTERS = 15
};

enum figure {
    CORE_HOURS,
    MEAN_CORES,
    WEIGHT_HOURS,
    BENCHMARK_HOURS,
    PLEDGED_HOURS,
    USE_OF_PLEDGE,
    PLEDGE_MET,
    GPU_HOURS,
    FIGURE_COUNT,
};

static const struct column figure_columns[FIGURE_COUNT] = {
    { .heading = "Core-hours", .key = "core_hours", .type = COLUMN_NUMBER, .decimals = 2 },
    { .heading = "Mean cores", .key = "mean_cores", .type = COLUMN_NUMBER, .decimals = 1 },
    { .heading = "Weight-hours",
      .key = "weight_hours",
      .type = COLUMN_NUMBER,
      .decimals = 2,
      .meaning = "By SlotWeight, in which pledges count." },
    { .heading = "Benchmark-hours",
      .key = "benchmark_hours",
      .type = COLUMN_NUMBER,
      .decimals = 2,
      .meaning = "Core-hours, each times its slot's score." },
    { .heading = "Pledged hours",
      .key = "pledged_hours",
      .type = COLUMN_NUMBER,
      .decimals = 2,
      .meaning = "The group's computed quota, over the period." },
    { .heading = "Of pledge",
      .key = "use_of_pledge",
      .type = COLUMN_PERCENT,
      .decimals = 1,
      .meaning = "All its use, over that pledge." },
    { .heading = "Pledge met",
      .key = "pledge_met",
      .type = COLUMN_PERCENT,
      .decimals = 1,
      .meaning = "Counts only the part of the pledge that it had jobs for, and no use above it." },
    { .heading = "GPU-hours", .key = "gpu_hours", .type = COLUMN_NUMBER, .decimals = 2 },
};

static bool is_pool(const struct history_line *line)
{
    return line->is_group && line->group[0] == '\0';
}

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : NAN;
}

/* NAN where it does not apply. */
static double figure_of(const struct history *history, const struct history_line *line,
                        enum figure figure)
{
    const struct usage *sum = &line->sum;
    const double figures[FIGURE_COUNT] = {
        [CORE_HOURS] = sum->cores / HOUR_S,
        [MEAN_CORES] = ratio(sum->cores, (double)(history->until - history->since)),
        [WEIGHT_HOURS] = sum->weight / HOUR_S,
        [BENCHMARK_HOURS] = sum->benchmark / HOUR_S,
        [PLEDGED_HOURS] = line->is_group ? sum->pledged / HOUR_S : NAN,
        [USE_OF_PLEDGE] = ratio(sum->weight, sum->pledged),
        [PLEDGE_MET] = ratio(sum->delivered, sum->owed),
        [GPU_HOURS] = sum->gpus / HOUR_S,
    };

    return figures[figure];
}

struct table *history_data(const struct history *history)
{
    enum {
        LABELS = 5
    };
    struct column columns[LABELS + FIGURE_COUNT] = {
        { .heading = "kind" },
        { .heading = "name" },
        { .heading = "group" },
        { .heading = "since", .type = COLUMN_NUMBER },
        { .heading = "until", .type = COLUMN_NUMBER },
    };
    struct table *table;

    memcpy(columns + LABELS, figure_columns, sizeof(figure_columns));
    table = table_create(columns, ARRAY_SIZE(columns));
    vec_foreach (line, &history->lines) {
        table_text(table, is_pool(line) ? "pool" : line->is_group ? "group" : "submitter");
        table_text(table, line->name);
        table_text(table, is_pool(line) ? NULL : line->group);
        table_int(table, history->since);
        table_int(table, history->until);
        for (enum figure figure = 0; figure < FIGURE_COUNT; figure++)
            table_real(table, figure_of(history, line, figure));
    }
    return table;
}

static bool tells_something(const struct history *history, bool of_groups, enum figure figure)
{
    bool tells = figure != WEIGHT_HOURS && figure != BENCHMARK_HOURS && figure != GPU_HOURS;

    vec_foreach (line, &history->lines) {
        tells |= figure == WEIGHT_HOURS && fabs(line->sum.weight - line->sum.cores) >= 1;
        tells |= figure == BENCHMARK_HOURS && line->sum.benchmark > 0;
        tells |= figure == GPU_HOURS && line->sum.gpus > 0;
    }
    return tells && (of_groups || figure < PLEDGED_HOURS || figure > PLEDGE_MET);
}

struct table *history_table(const struct history *history, bool of_groups)
{
    struct column columns[2 + FIGURE_COUNT] = { { .heading = of_groups ? "Group" : "Submitter" },
                                                { .heading = "Group" } };
    size_t labels = of_groups ? 1 : 2, count = 0;
    enum figure shown[FIGURE_COUNT];
    struct table *table;

    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        if (tells_something(history, of_groups, figure)) {
            columns[labels + count] = figure_columns[figure];
            shown[count++] = figure;
        }
    }
    table = table_create(columns, labels + count);
    vec_foreach (line, &history->lines) {
        if (line->is_group != of_groups)
            continue;
        table_text(table, is_pool(line) ? "(whole pool)" : line->name);
        if (!of_groups)
            table_text(table, line->group);
        for (size_t i = 0; i < count; i++)
            table_real(table, figure_of(history, line, shown[i]));
    }
    return table;
}

char *history_period(const struct history *history)
{
    time_t ends[] = { history->since, history->until };
    char since[32] = "", until[48] = "";
    struct tm date;

    if (localtime_r(&ends[0], &date) != NULL)
        strftime(since, sizeof(since), "%F %H:%M", &date);
    if (localtime_r(&ends[1], &date) != NULL)
        strftime(until, sizeof(until), "%F %H:%M %Z", &date);
    return xasprintf("%s to %s", since, until);
}

typedef VEC(const struct history_line *) linevec;

static int compare_by_use(const void *left, const void *right)
{
    const struct history_line *a = *(const struct history_line *const *)left;
    const struct history_line *b = *(const struct history_line *const *)right;

    return a->sum.cores != b->sum.cores ? COMPARE(b->sum.cores, a->sum.cores)
                                        : strcmp(a->name, b->name);
}

static bool is_within(const struct history_line *line, const struct history_line *group)
{
    return is_pool(group) ||
           (text_starts(line->name, group->name) && line->name[strlen(group->name)] == '.');
}

/* The groups that are within no other of the history's, or if it has none its submitters. */
static linevec outermost_lines(const struct history *history)
{
    linevec lines = { 0 };

    vec_foreach (line, &history->lines) {
        if (lines.count == 0 || !vec_last(&lines)->is_group ||
            (line->is_group && !is_within(line, vec_last(&lines))))
            vec_push(&lines, line);
    }
    return lines;
}

/* The line that all other groups are under: the pool's, or the first of a chosen subtree. */
static const struct history_line *top_of(const struct history *history)
{
    linevec lines = outermost_lines(history);
    const struct history_line *top =
        lines.count == 1 && lines.items[0]->is_group ? lines.items[0] : NULL;

    vec_free(&lines);
    return top;
}

/* The groups right under the top, or those that stand side by side without one. Largest first. */
static linevec charted_groups(const struct history *history)
{
    const struct history_line *top = top_of(history);
    linevec groups = { 0 };

    vec_foreach (line, &history->lines) {
        if (line->is_group && line != top &&
            (groups.count == 0 || !is_within(line, vec_last(&groups))))
            vec_push(&groups, line);
    }
    vec_sort(&groups, compare_by_use);
    return groups;
}

/* What the top's own submitters used, outside its subgroups. NULL if they used next to nothing. */
static double *own_cores(const struct history *history, const struct history_line *top,
                         const linevec *groups)
{
    double own = top->sum.cores, *cores;

    vec_foreach (group, groups)
        own -= (*group)->sum.cores;
    if (top->cores == NULL || own < 1)
        return NULL;
    cores = xmemdup(top->cores, history->steps * sizeof(*cores));
    vec_foreach (group, groups) {
        for (size_t i = 0; (*group)->cores != NULL && i < history->steps; i++)
            cores[i] -= (*group)->cores[i];
    }
    return cores;
}

void history_chart(const struct history *history, struct buf *page)
{
    const struct history_line *top = top_of(history);
    linevec groups = charted_groups(history);
    double *own = top != NULL ? own_cores(history, top, &groups) : NULL;
    VEC(struct chart_series) series = { 0 };

    vec_foreach (group, &groups) {
        if ((*group)->cores != NULL)
            vec_push(&series,
                     (struct chart_series){ (*group)->name, (*group)->cores, SERIES_COLOURED });
    }
    if (own != NULL)
        vec_push(&series,
                 (struct chart_series){ is_pool(top) ? "no group" : top->name, own,
                                        groups.count > 0 ? SERIES_GREY : SERIES_COLOURED });
    page_chart(
        page,
        &(struct chart){
            .kind = CHART_AREAS,
            .title = "Cores in use, by group",
            .unit = "cores",
            .series = series.items,
            .series_count = series.count,
            .points = history->steps,
            .start = history->steps > 0 ? history->since - history->since % history->step_s : 0,
            .step_s = history->step_s,
        });
    vec_free(&series);
    vec_free(&groups);
    free(own);
}

struct bars {
    VEC(const char *) names;
    VEC(double) used;
    VEC(double) pledged; /* empty, or one for each */
};

static void add_bar(struct bars *bars, const char *name, double used)
{
    vec_push(&bars->names, name);
    vec_push(&bars->used, used);
}

/* Frees the bars. */
static void write_bars(struct bars *bars, const char *title, const char *unit, struct buf *page)
{
    const struct chart_series series[] = { { "used", bars->used.items, SERIES_COLOURED },
                                           { "pledged", bars->pledged.items, SERIES_REFERENCE } };

    if (bars->names.count > 0)
        page_chart(page,
                   &(struct chart){ CHART_BARS, title, unit, .series = series,
                                    .series_count = bars->pledged.count > 0 ? 2 : 1,
                                    .points = bars->names.count, .categories = bars->names.items });
    vec_free(&bars->names);
    vec_free(&bars->used);
    vec_free(&bars->pledged);
}

static void add_group_bar(struct bars *bars, const struct history_line *group)
{
    add_bar(bars, group->name, group->sum.weight / HOUR_S);
    vec_push(&bars->pledged, group->sum.pledged / HOUR_S);
}

static void write_pledge_chart(const struct history *history, struct buf *page)
{
    const struct history_line *top = top_of(history);
    linevec groups = charted_groups(history);
    double outside = top != NULL && is_pool(top) ? top->sum.weight : 0;
    struct bars bars = { 0 };

    if (top != NULL && !is_pool(top))
        add_group_bar(&bars, top);
    vec_foreach (group, &groups) {
        add_group_bar(&bars, *group);
        outside -= (*group)->sum.weight;
    }
    if (groups.count > 0 && outside >= 1) {
        add_bar(&bars, "no group", outside / HOUR_S);
        vec_push(&bars.pledged, NAN);
    }
    write_bars(&bars, "Use against pledges",
               tells_something(history, true, WEIGHT_HOURS) ? "weight-hours" : "core-hours", page);
    vec_free(&groups);
}

static void write_submitter_chart(const struct history *history, struct buf *page)
{
    linevec submitters = { 0 };
    struct bars bars = { 0 };
    char *others = NULL;

    vec_foreach (line, &history->lines) {
        if (!line->is_group)
            vec_push(&submitters, line);
    }
    vec_sort(&submitters, compare_by_use);
    for (size_t i = 0; i < submitters.count; i++) {
        if (i < CHARTED_SUBMITTERS)
            add_bar(&bars, submitters.items[i]->name, 0);
        else if (others == NULL)
            add_bar(&bars, others = xasprintf("%zu more", submitters.count - i), 0);
        vec_last(&bars.used) += submitters.items[i]->sum.cores / HOUR_S;
    }
    write_bars(&bars, "Use by submitter", "core-hours", page);
    vec_free(&submitters);
    free(others);
}

static void write_headline(const struct history *history, struct buf *page)
{
    linevec lines = outermost_lines(history);
    struct history_line all = { 0 };

    vec_foreach (line, &lines)
        usage_add(&all.sum, &(*line)->sum, 1);

    double hours = figure_of(history, &all, CORE_HOURS);
    double benchmark = figure_of(history, &all, BENCHMARK_HOURS);
    double gpu_hours = figure_of(history, &all, GPU_HOURS);
    double cores = figure_of(history, &all, MEAN_CORES);
    const struct page_figure figures[] = {
        { "Core-hours", hours, .decimals = hours < 100 ? 2 : 0 },
        { "Benchmark-hours", .value = benchmark > 0 ? benchmark : NAN },
        { "GPU-hours", gpu_hours > 0 ? gpu_hours : NAN, .decimals = gpu_hours < 100 ? 2 : 0 },
        { "Mean cores", cores, .decimals = cores < 10 ? 1 : 0 },
        { is_pool(history->lines.items) ? "Of the pool" : "Of the pledge",
          figure_of(history, &all, USE_OF_PLEDGE), 1, .is_percent = true },
    };

    page_figures(page, figures, ARRAY_SIZE(figures));
    vec_free(&lines);
}

static void write_table(const struct history *history, bool of_groups, struct buf *page)
{
    struct table *table = history_table(history, of_groups);

    if (table_rows(table) > 0) {
        page_heading(page, of_groups ? "Groups" : "Submitters");
        page_table(page, table);
    }
    table_destroy(table);
}

void history_page(const struct history *history, struct buf *out)
{
    char *period = history_period(history);

    page_begin(out, "Usage", period);
    if (history->lines.count == 0)
        page_paragraph(out, "No such usage is recorded.");
    else
        write_headline(history, out);
    if (history->lines.count > 0 && history->lines.items[0].is_group)
        history_chart(history, out);
    write_pledge_chart(history, out);
    write_submitter_chart(history, out);
    write_table(history, true, out);
    write_table(history, false, out);
    page_end(out);
    free(period);
}
