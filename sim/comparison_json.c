/* comparison_json.c - the comparison for programs. What could not be measured is null. */
#include <jansson.h>
#include <math.h>

#include "sim/comparison.h"

static json_t *number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

/* The mean over several runs need not be whole. */
static json_t *count_json(const struct sim_result *result, uint64_t sum)
{
    return sum % result->runs == 0 ? json_integer((json_int_t)(sum / result->runs))
                                   : json_real(result_per_run(result, (double)sum));
}

static json_t *groups_json(const struct sim_result *result)
{
    json_t *groups = json_object();

    vec_foreach (group, &result->groups) {
        if (group->depth > 0)
            json_object_set_new(groups, group->name,
                                json_pack("{so so so}", "pledge_met",
                                          number(result_pledge_met(group)), "mean_quota",
                                          number(result_mean(result, group->quota)), "mean_held",
                                          number(result_mean(result, group->held))));
    }
    return groups;
}

static json_t *unused_json(const struct sim_result *result)
{
    json_t *unused = json_object();

    for (size_t kind = 0; kind < UNUSED_KIND_COUNT; kind++)
        json_object_set_new(unused, unused_name(kind),
                            number(fmax(result_core_hours(result, result->sum.unused[kind]), 0)));
    return unused;
}

static json_t *waits_json(const struct sim_result *result, const struct wait_figures *waits)
{
    return json_pack("{sI sI so so so so so so so so}", "min_cores", (json_int_t)waits->narrowest,
                     "max_cores", (json_int_t)waits->widest, "started",
                     count_json(result, waits->endings[WAIT_STARTED]), "idle_at_end",
                     count_json(result, waits->endings[WAIT_CUT_SHORT]), "never_started",
                     count_json(result, waits_never_started(waits)), "mean_s",
                     number(waits_mean(waits)), "median_s", number(waits_quantile(waits, 0.5)),
                     "p95_s", number(waits_quantile(waits, 0.95)), "longest_s",
                     number(waits_longest(waits)), "slowdown", number(waits_slowdown(waits)));
}

static json_t *widths_json(const struct sim_result *result)
{
    json_t *widths = json_array();

    for (size_t i = 0; i < WIDTH_CLASSES; i++) {
        if (result->widths[i].widest > 0)
            json_array_append_new(widths, waits_json(result, &result->widths[i]));
    }
    return widths;
}

static json_t *expected_starts_json(const struct sim_result *result)
{
    return json_pack("{so so so so}", "in_range",
                     number(result_verdict_part(result, STARTED_IN_RANGE)), "earlier",
                     number(result_verdict_part(result, STARTED_EARLIER)), "later",
                     number(result_verdict_part(result, STARTED_LATER)), "jobs_without",
                     count_json(result, result->verdicts[HAD_NO_ESTIMATE]));
}

static json_t *spreads_json(const struct sim_result *result)
{
    json_t *spreads = json_object();

    vec_foreach (spread, &result->spreads) {
        struct spread_summary summary = spread_summarize(spread);

        json_object_set_new(spreads, spread->name,
                            json_pack("{so so so so}", "mean", number(summary.mean), "deviation",
                                      number(summary.deviation), "least", number(summary.least),
                                      "most", number(summary.most)));
    }
    return spreads;
}

static json_t *result_json(const struct sim_result *result)
{
    const struct {
        const char *key;
        json_t *value;
    } members[] = {
        { "policy", json_string(result->policy) },
        { "allocated", number(result_allocated(result)) },
        { "used", number(result_used(result)) },
        { "capacity_core_hours", number(result_core_hours(result, result->sum.capacity)) },
        { "gpus_allocated", number(result_gpus_allocated(result)) },
        { "capacity_gpu_hours", number(result_core_hours(result, result->sum.gpus)) },
        { "unused_core_hours", unused_json(result) },
        { "groups", groups_json(result) },
        { "waits", widths_json(result) },
        { "all_waits", waits_json(result, &result->all_waits) },
        { "expected_starts", expected_starts_json(result) },
        { "jobs_done", count_json(result, result->completed) },
        { "jobs_oversubscribed", count_json(result, result->oversubscribed) },
        { "evictions", count_json(result, result->evictions) },
        { "badput_core_hours", number(result_core_hours(result, result->badput_core_s)) },
        { "drains", count_json(result, result->drains) },
        { "jobs_too_large", json_integer((json_int_t)result->jobs_too_large) },
        { "bad_trace_lines", json_integer((json_int_t)result->bad_trace_lines) },
        { "measured_s", number(result_per_run(result, result->measured_s)) },
        { "seeds", json_integer(result->runs) },
        { "spread", spreads_json(result) },
    };
    json_t *object = json_object();

    for (size_t i = 0; i < ARRAY_SIZE(members); i++)
        json_object_set_new(object, members[i].key, members[i].value);
    return object;
}

void comparison_json(struct buf *out, const resultvec *results)
{
    json_t *array = json_array();
    char *text;

    vec_foreach (result, results)
        json_array_append_new(array, result_json(*result));
    text = must_alloc(json_dumps(array, JSON_INDENT(2) | JSON_REAL_PRECISION(9)));
    buf_printf(out, "%s\n", text);
    free(text);
    json_decref(array);
}
