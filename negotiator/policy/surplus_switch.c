/*
 * surplus_switch.c - surplus goes to the widest jobs first, after BNL's controller.
 *
 * Narrow jobs fit every gap, so they win any surplus that both autoclusters may take. While a group
 * with wider jobs has demand, the narrower ones stay at their quota, and the gaps grow until wide
 * jobs fit.
 */
#include "negotiator/policy/policy_row.h"

/* Mean widths that differ by less than half a core count as equal. */
#define WIDTH_MARGIN 0.5

struct surplus_switch_rules {
    double halflife_s;
    double threshold_jobs;
};

/* The memory is one of these for each group. */
struct smoothed_queue {
    double idle_jobs;
    double last_idle_jobs; /* as counted in the last cycle, and assumed since */
    double width;          /* cores a job, when it last had any */
};

static struct smoothed_queue follow_queue(const struct policy_run *run, const struct group *group,
                                          uint32_t earlier)
{
    const struct surplus_switch_rules *rules = run->rules;
    const struct smoothed_queue *remembered = run->memory;
    bool is_new = remembered == NULL || earlier == NEW_GROUP;
    struct smoothed_queue queue = is_new ? (struct smoothed_queue){ 0 } : remembered[earlier];
    double idle_jobs = (double)group->idle_jobs;

    if (is_new || rules->halflife_s == 0)
        queue.idle_jobs = idle_jobs;
    else
        queue.idle_jobs += (queue.last_idle_jobs - queue.idle_jobs) *
                           (1 - exp2(-run->elapsed_s / rules->halflife_s));
    queue.last_idle_jobs = idle_jobs;
    if (idle_jobs > 0)
        queue.width = group->idle_cores / idle_jobs;
    return queue;
}

/* Groups compete for the same surplus if the nearest group that refuses it is the same. */
static size_t surplus_domain(const struct cycle *cycle, const struct group *group)
{
    while (group->parent != NULL && group->node->accepts_surplus)
        group = group->parent;
    return (size_t)(group - cycle->groups);
}

/* Sets each group's `surplus_closed`, from the idle jobs of all. */
static void set_switches(struct cycle *cycle, struct policy_run *run)
{
    const struct surplus_switch_rules *rules = run->rules;
    struct smoothed_queue *queues =
        arena_alloc(&cycle->decision->arena, cycle->group_count, sizeof(*queues));
    double *widest = arena_alloc(cycle->scratch, cycle->group_count, sizeof(*widest));

    for (size_t i = 0; i < cycle->group_count; i++) {
        size_t domain = surplus_domain(cycle, &cycle->groups[i]);

        queues[i] = follow_queue(run, &cycle->groups[i], run->earlier_index[i]);
        if (queues[i].idle_jobs > rules->threshold_jobs)
            widest[domain] = fmax(widest[domain], queues[i].width);
    }
    for (size_t i = 0; i < cycle->group_count; i++) {
        struct group *group = &cycle->groups[i];

        group->surplus_closed = queues[i].width > 0 && queues[i].width + WIDTH_MARGIN <
                                                           widest[surplus_domain(cycle, group)];
    }
    run->next_memory = queues;
}

static void *load(const struct config *config, struct ad_store *store, strvec *warnings)
{
    struct surplus_switch_rules rules = {
        .halflife_s = (double)config_int(config, KNOB_GROUP_DEMAND_HALFLIFE),
        .threshold_jobs = config_real(config, KNOB_GROUP_DEMAND_THRESHOLD),
    };

    (void)store;
    (void)warnings;
    return config_bool(config, KNOB_GROUP_SURPLUS_TO_WIDEST) ? xmemdup(&rules, sizeof(rules))
                                                             : NULL;
}

const struct policy_row surplus_switch_policy = { .load = load,
                                                  .unload = free,
                                                  .before_matches = set_switches };
