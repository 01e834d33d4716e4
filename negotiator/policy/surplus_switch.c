#include "negotiator/policy/surplus_switch.h"

/* Mean widths that differ by less than half a core count as equal. */
#define WIDTH_MARGIN 0.5

struct smoothed_queue {
    double idle_jobs;
    double last_idle_jobs; /* as counted in the last cycle, and assumed since */
    double width;          /* cores a job, when it last had any */
};

void switch_memory_free(struct switch_memory *memory)
{
    map_free(&memory->queues, free);
}

static const struct smoothed_queue *
follow_queue(const struct cycle *cycle, struct switch_memory *memory, const struct group *group)
{
    struct map_entry *entry = map_entry(&memory->queues, group->node->name);
    double halflife_s = cycle->policy->surplus_switch.halflife_s;
    double elapsed_s = fmax(0, (double)cycle->input->now - (double)memory->noted_at);
    double idle_jobs = (double)group->idle_jobs;
    bool is_new = entry->value == NULL;

    if (is_new)
        entry->value = xcalloc(1, sizeof(struct smoothed_queue));

    struct smoothed_queue *queue = entry->value;

    if (is_new || halflife_s == 0)
        queue->idle_jobs = idle_jobs;
    else
        queue->idle_jobs +=
            (queue->last_idle_jobs - queue->idle_jobs) * (1 - exp2(-elapsed_s / halflife_s));
    queue->last_idle_jobs = idle_jobs;
    if (idle_jobs > 0)
        queue->width = group->idle_cores / idle_jobs;
    return queue;
}

/* Groups compete for the same surplus if the nearest group that refuses it is the same. */
static size_t surplus_domain(const struct cycle *cycle, const struct group *group)
{
    while (group->parent != NULL && group->node->accepts_surplus)
        group = group->parent;
    return (size_t)(group - cycle->groups);
}

void surplus_switch_set(struct cycle *cycle, struct switch_memory *memory)
{
    double *widths = arena_alloc(cycle->scratch, cycle->group_count, sizeof(*widths));
    double *widest = arena_alloc(cycle->scratch, cycle->group_count, sizeof(*widest));

    for (size_t i = 0; i < cycle->group_count; i++) {
        const struct smoothed_queue *queue = follow_queue(cycle, memory, &cycle->groups[i]);
        size_t domain = surplus_domain(cycle, &cycle->groups[i]);

        widths[i] = queue->width;
        if (queue->idle_jobs > cycle->policy->surplus_switch.threshold_jobs)
            widest[domain] = fmax(widest[domain], queue->width);
    }
    for (size_t i = 0; i < cycle->group_count; i++) {
        struct group *group = &cycle->groups[i];

        group->surplus_closed =
            widths[i] > 0 && widths[i] + WIDTH_MARGIN < widest[surplus_domain(cycle, group)];
    }
    memory->noted_at = cycle->input->now;
}
