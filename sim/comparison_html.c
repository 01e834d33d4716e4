/* comparison_html.c - the comparison as a page: the verdict first, then each policy over time. */
#include <math.h>

#include "base/arena.h"
#include "report/page.h"
#include "sim/verdict.h"

/* A chart while its series are gathered. */
struct chart_draft {
    struct chart chart;
    VEC(struct chart_series) series;
    struct arena memory;
};

static double *add_series(struct chart_draft *drawing, const char *name, enum series_role role)
{
    double *values = arena_alloc(&drawing->memory, drawing->chart.points, sizeof(*values));

    vec_push(&drawing->series,
             (struct chart_series){ arena_strdup(&drawing->memory, name), values, role });
    return values;
}

static void finish(struct buf *out, struct chart_draft *drawing)
{
    drawing->chart.series = drawing->series.items;
    drawing->chart.series_count = drawing->series.count;
    if (drawing->series.count > 0)
        page_chart(out, &drawing->chart);
    vec_free(&drawing->series);
    arena_free(&drawing->memory);
}

static struct chart_draft bar_for_each_policy(const resultvec *results, struct chart chart)
{
    struct chart_draft drawing = { .chart = chart };
    const char **names = arena_alloc(&drawing.memory, results->count, sizeof(*names));

    for (size_t i = 0; i < results->count; i++)
        names[i] = results->items[i]->policy;
    drawing.chart.categories = names;
    drawing.chart.points = results->count;
    return drawing;
}

static double pledge_met_by(const struct sim_result *result, const char *name)
{
    vec_foreach (group, &result->groups) {
        if (strcmp(group->name, name) == 0)
            return result_pledge_met(group);
    }
    return NAN;
}

static void draw_measure(struct buf *out, const resultvec *results, const struct measure *measure)
{
    struct chart_draft drawing = bar_for_each_policy(
        results, (struct chart){
                     CHART_BARS, measure->name, measure->unit, .is_percent = measure->unit == NULL,
                     .note = measure->unit == NULL ? "More is better." : "Less is better." });
    double *values = add_series(&drawing, measure->name, SERIES_COLOURED);

    for (size_t i = 0; i < results->count; i++)
        values[i] = measure->of(results->items[i]);
    finish(out, &drawing);
}

/* Of every group that was owed something under any policy. */
static void draw_pledges(struct buf *out, const resultvec *results)
{
    struct chart_draft drawing = { .chart = { CHART_BARS, "Pledge met, by group",
                                              .note = "Of every group that had a quota and jobs.",
                                              .is_percent = true } };
    VEC(const char *) names = { 0 };
    struct map seen = { 0 };

    vec_foreach (result, results) {
        vec_foreach (group, &(*result)->groups) {
            if (group->depth > 0 && group->owed > 0 && !map_has(&seen, group->name)) {
                map_put(&seen, group->name, group->name);
                vec_push(&names, group->name);
            }
        }
    }
    drawing.chart.categories = names.items;
    drawing.chart.points = names.count;
    for (size_t policy = 0; names.count > 0 && policy < results->count; policy++) {
        const struct sim_result *result = results->items[policy];
        double *values = add_series(&drawing, result->policy, SERIES_COLOURED);

        for (size_t i = 0; i < names.count; i++)
            values[i] = pledge_met_by(result, names.items[i]);
    }
    finish(out, &drawing);
    map_free(&seen, NULL);
    vec_free(&names);
}

/* Every chart has the same reasons in the same order, so that each keeps its colour. */
static double *add_unused_series(struct chart_draft *drawing, const resultvec *results, size_t kind)
{
    if (!comparison_has_unused(results, kind))
        return NULL;
    return add_series(drawing, unused_label(kind),
                      kind == UNUSED_NO_DEMAND ? SERIES_GREY : SERIES_COLOURED);
}

static void draw_waste(struct buf *out, const resultvec *results)
{
    struct chart_draft drawing = bar_for_each_policy(
        results, (struct chart){ CHART_STACKED_BARS, "Unused part of the pool, by reason",
                                 .is_percent = true });

    for (size_t kind = 0; kind < UNUSED_KIND_COUNT; kind++) {
        double *values = add_unused_series(&drawing, results, kind);

        for (size_t i = 0; values != NULL && i < results->count; i++)
            values[i] = results->items[i]->sum.unused[kind] / results->items[i]->sum.capacity;
    }
    finish(out, &drawing);
}

static struct chart_draft over_time(const struct sim_result *result, const char *title)
{
    return (struct chart_draft){
        .chart = { CHART_AREAS, title, "cores", .points = result_timeline_points(result),
                   .step_s = result->timeline_step_s, .is_elapsed = true }
    };
}

static void draw_groups(struct buf *out, const struct sim_result *result)
{
    struct chart_draft drawing = over_time(result, "Cores by group");
    double *values;

    vec_foreach (group, &result->groups) {
        double ever_held = 0;

        for (size_t i = 0; i < drawing.chart.points; i++)
            ever_held += group->timeline[i];
        if (group->depth > 1 || (group->depth == 0 && ever_held == 0))
            continue;
        values = group->depth > 0 ? add_series(&drawing, group->name, SERIES_COLOURED)
                                  : add_series(&drawing, "In no group", SERIES_GREY);
        for (size_t i = 0; i < drawing.chart.points; i++)
            values[i] = group->timeline[i] / result_timeline_span(result, i);
    }
    values = add_series(&drawing, "Pool", SERIES_REFERENCE);
    for (size_t i = 0; i < drawing.chart.points; i++)
        values[i] = result->timeline[i].capacity / result_timeline_span(result, i);
    finish(out, &drawing);
}

static void draw_unused(struct buf *out, const resultvec *results, const struct sim_result *result)
{
    struct chart_draft drawing = over_time(result, "Unused cores by reason");

    for (size_t kind = 0; kind < UNUSED_KIND_COUNT; kind++) {
        double *values = add_unused_series(&drawing, results, kind);

        for (size_t i = 0; values != NULL && i < drawing.chart.points; i++)
            values[i] = result->timeline[i].unused[kind] / result_timeline_span(result, i);
    }
    finish(out, &drawing);
}

static void write_table(struct buf *out, const resultvec *results, size_t which, bool with_heading)
{
    struct table *table = comparison_tables[which].build(results);

    if (table_rows(table) > 0 && with_heading)
        page_heading(out, comparison_tables[which].heading);
    if (table_rows(table) > 0)
        page_table(out, table);
    table_destroy(table);
}

void comparison_html(struct buf *out, const resultvec *results)
{
    struct verdict verdict = verdict_on(results);
    struct buf subtitle = { 0 };

    comparison_describe(&subtitle, results->items[0]);
    page_begin(out, results->items[0]->title, subtitle.data);
    vec_foreach (sentence, &verdict.sentences)
        page_paragraph(out, *sentence);
    draw_measure(out, results, verdict.lead);
    write_table(out, results, 0, false);
    draw_pledges(out, results);
    draw_waste(out, results);
    vec_foreach (result, results) {
        page_heading(out, (*result)->policy);
        draw_groups(out, *result);
        draw_unused(out, results, *result);
    }
    for (size_t which = 1; which < comparison_table_count; which++)
        write_table(out, results, which, true);
    vec_foreach (note, &results->items[0]->notes)
        page_paragraph(out, *note);
    page_end(out);
    strvec_free(&verdict.sentences);
    buf_free(&subtitle);
}
