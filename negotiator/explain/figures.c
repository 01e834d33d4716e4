#include "negotiator/explain/figures.h"

#include "negotiator/shares/autocluster_cache.h"
#include "negotiator/shares/pool_usage.h"

/* Jobs that were set aside or paused are idle too, though they are nobody's demand. */
static void report_outcomes(struct cycle *cycle)
{
    struct decision *decision = cycle->decision;

    vec_reserve(&decision->outcomes, cycle->autocluster_count);
    for (size_t i = 0; i < cycle->autocluster_count; i++) {
        const struct autocluster *autocluster = cycle->autoclusters[i];
        const struct submitter *submitter = autocluster->needs.submitter;

        autoclusters_prefetch(cycle->autoclusters, cycle->autocluster_count, i);
        vec_push(&decision->outcomes,
                 (struct outcome){
                     .queue = autocluster->sample.queue,
                     .submitter = submitter != NULL ? submitter->index : NO_SUBMITTER,
                     .queue_name = cycle_keep_text(cycle, autocluster->sample.queue_name),
                     .first = autocluster->first.job,
                     .first_idle = autocluster->first_idle,
                     .count = autocluster->job_count,
                     .matched = autocluster->job_count - autocluster->idle_jobs,
                     .reason = autocluster->idle_jobs > 0 ? autocluster->reason : NULL,
                     .reservation = autocluster->reservation,
                     .last_cluster = autocluster->last_cluster,
                     .cores = (float)autocluster->needs.requests[RESOURCE_CPUS],
                     .memory = (float)autocluster->needs.requests[RESOURCE_MEMORY],
                     .stated_s = (float)autocluster->needs.stated_s,
                     .weight = (float)autocluster->needs.weight,
                 });
        if (submitter != NULL) {
            struct submitter_figures *figures = &decision->submitters.items[submitter->index];

            vec_last(&decision->outcomes).weight_ahead = (float)figures->idle_weight;
            figures->idle_jobs += autocluster->idle_jobs;
            figures->idle_weight +=
                weight_exact(autocluster->needs.weight) * (double)autocluster->idle_jobs;
        }
    }
}

static void report_submitters(struct cycle *cycle)
{
    struct decision *decision = cycle->decision;

    vec_reserve(&decision->submitters, cycle->submitter_count);
    for (size_t i = 0; i < cycle->submitter_count; i++) {
        const struct submitter *submitter = cycle->submitters[i];

        vec_push(&decision->submitters, (struct submitter_figures){
                                            .name = submitter->reported_name,
                                            .group = submitter->group_index,
                                            .priority = submitter->priority,
                                            .factor = submitter->account.factor,
                                            .floor = submitter->account.floor,
                                            .ceiling = submitter->account.ceiling,
                                            .used = submitter->used,
                                            .matched = submitter->matched,
                                            .share = submitter->share,
                                        });
    }
}

static struct group_figures figures_of(const struct group *group)
{
    const struct group_node *node = group->node;

    return (struct group_figures){
        .name = group->reported_name,
        .parent = node->parent,
        .depth = node->depth,
        .config_quota = node->quota,
        .is_dynamic = node->is_dynamic,
        .accepts_surplus = node->accepts_surplus,
        .surplus_closed = group->surplus_closed,
        .autoregroup = node->autoregroup,
        .paused = group->paused,
        .own_quota = group->pledge.own,
        .subtree_quota = group->pledge.subtree,
        .own_demand = group->demand.own,
        .subtree_demand = group->demand.subtree,
        .own_allocated = group->owed.own,
        .subtree_allocated = group->owed.subtree,
        .own_used = group->used.own,
        .subtree_used = group->used.subtree,
        .matched = group->matched,
        .sort_key = group->sort_key,
        .debt = group->debt,
    };
}

static int compare_bad_slots(const void *a, const void *b)
{
    return strcmp(((const struct bad_slot *)a)->slot_name, ((const struct bad_slot *)b)->slot_name);
}

static void report_slots(struct cycle *cycle)
{
    struct decision *decision = cycle->decision;

    decision->slot_count = cycle->usage->slot_count;
    decision->pool_weight = cycle->usage->pool_weight;
    decision->pool_cores = cycle->usage->pool_cores;
    vec_foreach (id, &cycle->usage->bad_slots) {
        const struct slot_facts *slot = match_index_slot(cycle->index, *id);
        char *fault = slot_fault_text(slot);

        vec_push(&decision->bad_slots, (struct bad_slot){ *id, cycle_keep_text(cycle, slot->name),
                                                          cycle_keep_text(cycle, fault) });
        free(fault);
    }
    vec_sort(&decision->bad_slots, compare_bad_slots);
}

static void report_limits(struct cycle *cycle)
{
    map_foreach (entry, &cycle->usage->limits.limits) {
        const struct limit *limit = entry->value;

        vec_push(&cycle->decision->limits,
                 (struct limit_figures){ cycle_keep_text(cycle, limit->name),
                                         limit->running + limit->matched });
    }
}

void figures_report(struct cycle *cycle)
{
    report_submitters(cycle);
    report_outcomes(cycle);
    report_slots(cycle);
    report_limits(cycle);
    vec_reserve(&cycle->decision->groups, cycle->group_count);
    for (size_t i = 0; i < cycle->group_count; i++)
        vec_push(&cycle->decision->groups, figures_of(&cycle->groups[i]));
}
