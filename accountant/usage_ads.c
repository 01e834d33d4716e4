#include "accountant/usage_history.h"

#include "classad/builder.h"
#include "pool/attr_names.h"

static const struct {
    const char *name;
    size_t offset;
} sums[] = {
    { ATTR_WEIGHT_SECONDS, offsetof(struct usage, weight) },
    { ATTR_CORE_SECONDS, offsetof(struct usage, cores) },
    { ATTR_BENCHMARK_SECONDS, offsetof(struct usage, benchmark) },
    { ATTR_PLEDGED_SECONDS, offsetof(struct usage, pledged) },
    { ATTR_OWED_SECONDS, offsetof(struct usage, owed) },
    { ATTR_DELIVERED_SECONDS, offsetof(struct usage, delivered) },
    { ATTR_GPU_SECONDS, offsetof(struct usage, gpus) },
};

static double *sum_at(struct usage *usage, size_t index)
{
    return (double *)((char *)usage + sums[index].offset);
}

static const struct ad *line_ad(struct history_line line, size_t steps, struct ad_store *store)
{
    struct ad_builder *ad = ad_begin(store);
    struct buf cores = { 0 };

    ad_set_string(ad, ATTR_NAME, line.name);
    ad_set_string(ad, ATTR_GROUP, line.group);
    ad_set_bool(ad, ATTR_IS_GROUP, line.is_group);
    for (size_t i = 0; i < ARRAY_SIZE(sums); i++)
        ad_set_real(ad, sums[i].name, *sum_at(&line.sum, i));
    for (size_t i = 0; line.cores != NULL && i < steps; i++)
        buf_printf(&cores, "%s%.9g", i > 0 ? " " : "", line.cores[i]);
    if (cores.len > 0)
        ad_set_string(ad, ATTR_CORES, buf_text(&cores));
    buf_free(&cores);
    return ad_finish(ad);
}

void history_to_ads(const struct history *history, struct ad_store *store, advec *ads)
{
    struct ad_builder *period = ad_begin(store);

    ad_set_int(period, ATTR_SINCE, history->since);
    ad_set_int(period, ATTR_UNTIL, history->until);
    ad_set_int(period, ATTR_STEP_SECONDS, history->step_s);
    ad_set_int(period, ATTR_STEPS, (int64_t)history->steps);
    vec_push(ads, ad_finish(period));
    vec_foreach (line, &history->lines)
        vec_push(ads, line_ad(*line, history->steps, store));
}

static const char *text_of(const struct ad *ad, const char *name, struct arena *memory)
{
    const char *text = ad_string(ad, name);

    return arena_strdup(memory, text != NULL ? text : "");
}

static void add_line(struct history *history, const struct ad *ad)
{
    struct history_line line = { .name = text_of(ad, ATTR_NAME, &history->memory),
                                 .group = text_of(ad, ATTR_GROUP, &history->memory),
                                 .is_group = ad_bool(ad, ATTR_IS_GROUP, false) };
    const char *cores = ad_string(ad, ATTR_CORES);
    char *rest;

    for (size_t i = 0; i < ARRAY_SIZE(sums); i++)
        *sum_at(&line.sum, i) = ad_real(ad, sums[i].name, 0);
    if (cores != NULL && history->steps > 0) {
        line.cores = arena_alloc(&history->memory, history->steps, sizeof(double));
        for (size_t i = 0; i < history->steps; i++, cores = rest)
            line.cores[i] = strtod(cores, &rest);
    }
    vec_push(&history->lines, line);
}

struct history *history_from_ads(const advec *ads, struct allot_err *err)
{
    int64_t steps = ads->count > 0 ? ad_int(ads->items[0], ATTR_STEPS, -1) : -1;
    struct history *history;

    if (steps < 0 || steps > HISTORY_STEPS_MAX) {
        err_set(err, "the answer does not start with the period that it covers");
        return NULL;
    }
    history = xcalloc(1, sizeof(*history));
    history->since = ad_int(ads->items[0], ATTR_SINCE, 0);
    history->until = ad_int(ads->items[0], ATTR_UNTIL, 0);
    history->step_s = ad_int(ads->items[0], ATTR_STEP_SECONDS, 0);
    history->steps = (size_t)steps;
    for (size_t i = 1; i < ads->count; i++)
        add_line(history, ads->items[i]);
    return history;
}
