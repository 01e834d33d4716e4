#include "negotiator/shares/group_order.h"

#include <float.h>

#include "base/heap.h"
#include "negotiator/shares/head_start.h"
#include "negotiator/shares/pie.h"

/* As in the default GROUP_SORT_EXPR. */
#define ROOT_KEY 3.4e38
#define NO_QUOTA_KEY 3.3e38

/* A finer round robin than this would change little, and take long. */
enum {
    WALKS_MAX = 10000
};

struct group_standing {
    double quota;
    double load;
    double allocated;
};

static double default_key(const struct group *group, struct group_standing standing)
{
    /* Small enough to stay below the root, and large enough that groups with no quota take turns.
     */
    const double load_step = 1e-12;

    if (group->parent == NULL)
        return ROOT_KEY;
    if (standing.quota > 0)
        return standing.load / standing.quota;
    return NO_QUOTA_KEY * (1 + load_step * standing.load);
}

static double sort_key(struct cycle *cycle, const struct group *group,
                       struct group_standing standing)
{
    const struct expr *expr = cycle->rules->groups.sort_key;

    if (expr == NULL)
        return default_key(group, standing);

    const struct ad_binding figures[] = {
        { cycle->keys[KEY_ACCOUNTING_GROUP], value_string(group->node->name) },
        { cycle->keys[KEY_GROUP_QUOTA], value_real(standing.quota) },
        { cycle->keys[KEY_GROUP_RESOURCES_IN_USE], value_real(standing.load) },
        { cycle->keys[KEY_GROUP_RESOURCES_ALLOCATED], value_real(standing.allocated) },
    };
    struct ad_view view = { .bindings = figures, .count = ARRAY_SIZE(figures) };
    double key = NAN;

    value_to_real(eval_term(cycle->ev, expr_term(expr), &view, NULL), &key);
    return isnan(key) ? FLT_MAX : fmax(-FLT_MAX, fmin(key, FLT_MAX));
}

double order_own_key(struct cycle *cycle, const struct group *group)
{
    return sort_key(
        cycle, group,
        (struct group_standing){ group->quota.own, group_own_load(group), group->allocated.own });
}

double order_subtree_key(struct cycle *cycle, const struct group *group)
{
    return sort_key(cycle, group,
                    (struct group_standing){ group->quota.subtree, group_load(group),
                                             group->allocated.subtree });
}

static bool serve_own(struct group *group)
{
    if (isfinite(group->pace) &&
        !weight_fits(pie_next_weight(group->pie), group->pace - group_own_load(group)))
        return false;
    return pie_serve(group->pie);
}

/*
 * Each group has a heap of those who compete in it: its children, and itself for its own jobs.
 * A subtree that has had its allocation waits behind the rest, whatever a site's own key says.
 */
static double rival_key(struct cycle *cycle, const struct group *within, const struct group *rival)
{
    if (rival == within)
        return order_own_key(cycle, rival);
    if (cycle->rules->groups.sort_key != NULL && isfinite(rival->limit) &&
        weight_fits(fmax(rival->allocated.subtree, rival->quota.subtree), group_load(rival)))
        return INFINITY;
    return order_subtree_key(cycle, rival);
}

static bool serve_subtree(struct cycle *cycle, struct heap *heaps, struct group *group)
{
    struct heap *rivals = &heaps[group - cycle->groups];

    for (const struct heap_entry *first; (first = heap_lowest(rivals)) != NULL; heap_pop(rivals)) {
        struct group *rival = first->item;

        if (!(rival == group ? serve_own(group) : serve_subtree(cycle, heaps, rival)))
            continue;

        double key = rival_key(cycle, group, rival);

        /* With an unchanged key it keeps its place, so a constant key is strict precedence. */
        if (key != first->key)
            heap_push(rivals, key, heap_pop(rivals));
        return true;
    }
    return false;
}

static double job_width(const struct group *group)
{
    return group->idle_jobs > 0 ? group->idle_cores / (double)group->idle_jobs : 0;
}

/* `paces` is by group, or NULL for no bound. */
static void serve_by_level(struct cycle *cycle, const double *paces)
{
    struct heap *heaps = arena_alloc(cycle->scratch, cycle->group_count, sizeof(*heaps));

    for (size_t i = cycle->group_count; i-- > 0;) {
        struct group *group = &cycle->groups[i];

        group->pace = paces != NULL ? paces[i] : INFINITY;
        children_foreach (child, group) {
            if (heap_lowest(&heaps[child - cycle->groups]) != NULL)
                heap_push(&heaps[i], rival_key(cycle, group, child), child);
        }
        if (group->pie != NULL)
            heap_push(&heaps[i], rival_key(cycle, group, group), group);
    }
    while (serve_subtree(cycle, heaps, cycle->groups))
        continue;
    for (size_t i = 0; i < cycle->group_count; i++)
        heap_free(&heaps[i]);
}

void order_serve_by_level(struct cycle *cycle, bool gives_head_start)
{
    const double *paces = gives_head_start ? head_start_paces(cycle) : NULL;

    if (paces != NULL)
        serve_by_level(cycle, paces);
    serve_by_level(cycle, NULL);
}

struct listed_group {
    struct group *group;
    double key;
    double start; /* its load when the round began */
    double gap;   /* from there to its limit */
};

static int compare_listed(const void *a, const void *b)
{
    const struct listed_group *left = a;
    const struct listed_group *right = b;

    if (left->key != right->key)
        return COMPARE(left->key, right->key);
    if (job_width(left->group) != job_width(right->group))
        return COMPARE(job_width(right->group), job_width(left->group));
    return COMPARE(left->group, right->group);
}

/* Lets each group close this fraction of its gap, and tells whether any has more to try. */
static bool walk_list(const struct listed_group *list, size_t count, double fraction)
{
    bool unfinished = false;

    for (size_t i = 0; i < count; i++) {
        struct group *group = list[i].group;

        group->pace = fraction < 1 ? list[i].start + fraction * list[i].gap : INFINITY;
        while (serve_own(group))
            continue;
        unfinished |= !pie_is_finished(group->pie);
    }
    return unfinished;
}

void order_serve_flat(struct cycle *cycle)
{
    struct listed_group *list = arena_alloc(cycle->scratch, cycle->group_count, sizeof(*list));
    double pool = cycle->groups->pledge.subtree;
    double widest_gap = 0;
    size_t count = 0;

    for (struct group *group = cycle->groups; group < group_after(cycle->groups); group++) {
        if (group->pie == NULL)
            continue;

        double load = group_own_load(group);
        double gap = fmax(0, fmin(group->limit, pool) - load);

        list[count++] = (struct listed_group){ group, order_own_key(cycle, group), load, gap };
        widest_gap = fmax(widest_gap, gap);
    }
    qsort(list, count, sizeof(*list), compare_listed);

    double step = widest_gap > 0 ? cycle->rules->groups.round_robin_rate / widest_gap : 1;

    for (size_t walk = 1; walk_list(list, count, (double)walk * fmax(step, 1.0 / WALKS_MAX));
         walk++)
        continue;
}
