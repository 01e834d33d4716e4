/* comparison_json.c - the comparison for programs. What could not be measured is null. */
#include <jansson.h>
#include <math.h>

#include "report/units.h"
#include "sim/comparison.h"

static json_t *number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *groups_json(const struct sim_result *result)
{
    json_t *groups = json_object();

    vec_foreach (group, &result->groups) {
        if (group->depth > 0)
            json_object_set_new(
                groups, group->name,
                json_pack("{so so so}", "pledge_met", number(result_pledge_met(group)),
                          "mean_quota", number(group->quota / (double)result->cycles), "mean_held",
                          number(group->held / (double)result->cycles)));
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

static json_t *waits_json(const struct sim_result *result)
{
    json_t *waits = json_array();

    for (const struct width_result *width = result->widths; width < result->widths + WIDTH_CLASSES;
         width++) {
        if (width->widest > 0)
            json_array_append_new(
                waits,
                json_pack("{sI sI sI sI so so so}", "min_cores", (json_int_t)width->narrowest,
                          "max_cores", (json_int_t)width->widest, "started",
                          (json_int_t)width->started, "idle_at_end", (json_int_t)width->still_idle,
                          "mean_s", number(result_mean_wait(width)), "median_s",
                          number(result_wait_quantile(width, 0.5)), "p95_s",
                          number(result_wait_quantile(width, 0.95))));
    }
    return waits;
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
        { "unused_core_hours", unused_json(result) },
        { "groups", groups_json(result) },
        { "waits", waits_json(result) },
        { "jobs_done", json_integer((json_int_t)result->completed) },
        { "jobs_oversubscribed", json_integer((json_int_t)result->oversubscribed) },
        { "evictions", json_integer((json_int_t)result->evictions) },
        { "badput_core_hours", number(result->badput_core_s / HOUR_S) },
        { "drains", json_integer((json_int_t)result->drains) },
        { "jobs_too_large", json_integer((json_int_t)result->jobs_too_large) },
        { "bad_trace_lines", json_integer((json_int_t)result->bad_trace_lines) },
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
