#include "negotiator/readiness.h"

#include "negotiator/usage.h"

/* Matters only where some slots know their jobs' run times and others do not. */
#define TYPICAL_RUN_S (6 * 3600.0)

struct ending {
    int64_t at;
    double frees[STANDARD_RESOURCES];
};

/* The ends that a slot's jobs announce, the earliest first. */
struct timetable {
    size_t count;
    struct ending endings[];
};

static int compare_endings(const void *a, const void *b)
{
    return COMPARE(((const struct ending *)a)->at, ((const struct ending *)b)->at);
}

static struct timetable *read_timetable(struct cycle *cycle, slot_id slot)
{
    struct slot_list children = market_children(cycle->market, slot);
    struct timetable *table =
        arena_alloc(cycle->scratch, 1, sizeof(*table) + children.count * sizeof(struct ending));

    for (size_t i = 0; i < children.count; i++) {
        struct ad_view child = { .ad = market_slot(cycle->market, children.ids[i])->ad };
        struct ending *ending = &table->endings[table->count];

        if (!value_to_int(eval_key(cycle->ev, cycle->keys[ATTR_EXPECTED_END_TIME], &child, NULL),
                          &ending->at) ||
            ending->at <= 0)
            continue;
        for (size_t r = 0; r < STANDARD_RESOURCES; r++)
            value_to_real(eval_key(cycle->ev, cycle->keys[ATTR_CPUS + r], &child, NULL),
                          &ending->frees[r]);
        table->count++;
    }
    qsort(table->endings, table->count, sizeof(struct ending), compare_endings);
    return table;
}

static const struct timetable *timetable_of(struct cycle *cycle, slot_id slot)
{
    if (cycle->timetables == NULL)
        cycle->timetables =
            arena_alloc(cycle->scratch, market_id_count(cycle->market), sizeof(*cycle->timetables));
    if (cycle->timetables[slot] == NULL)
        cycle->timetables[slot] = read_timetable(cycle, slot);
    return cycle->timetables[slot];
}

/* The part of the scarcest resource that is still missing. */
static double missing_part(const struct amounts *need, const struct amounts *free_now)
{
    double part = 0;

    for (size_t r = 0; r < STANDARD_RESOURCES; r++) {
        if (need->of[r] > free_now->of[r])
            part = fmax(part, 1 - free_now->of[r] / need->of[r]);
    }
    return part;
}

static int64_t announced_time(const struct timetable *table, const struct amounts *need,
                              struct amounts free_then)
{
    for (size_t i = 0; i < table->count; i++) {
        for (size_t r = 0; r < STANDARD_RESOURCES; r++)
            free_then.of[r] += table->endings[i].frees[r];
        if (missing_part(need, &free_then) == 0)
            return table->endings[i].at;
    }
    return 0;
}

struct readiness readiness_of(struct cycle *cycle, slot_id slot, const struct amounts *need)
{
    struct amounts free_now = market_free(cycle->market, slot);
    int64_t at = cycle->usage->timed_slots > 0
                     ? announced_time(timetable_of(cycle, slot), need, free_now)
                     : 0;

    if (at != 0)
        return (struct readiness){ fmax(0, (double)at - (double)cycle->input->now), at };

    /* Jobs end at random, so the wait grows with what is missing, and shrinks with their number. */
    double jobs = (double)market_children(cycle->market, slot).count;
    double missing_cores = missing_part(need, &free_now) * need->of[RESOURCE_CPUS];

    return (struct readiness){ .wait_s = TYPICAL_RUN_S * missing_cores / (jobs + 1) };
}
