#include "negotiator/shares/demand.h"

static bool are_same(const struct reason *a, const struct reason *b)
{
    return a->kind == b->kind && a->used == b->used && a->limit == b->limit &&
           a->needed == b->needed && a->since == b->since && a->is_never == b->is_never &&
           (a->subject == NULL || b->subject == NULL ? a->subject == b->subject
                                                     : strcmp(a->subject, b->subject) == 0);
}

void autocluster_blame(struct cycle *cycle, struct autocluster *autocluster, struct reason reason)
{
    if (cycle->last_reason == NULL || !are_same(cycle->last_reason, &reason)) {
        reason.subject = cycle_keep_text(cycle, reason.subject);
        cycle->last_reason = arena_copy(&cycle->decision->arena, &reason, sizeof(reason));
    }
    autocluster->reason = cycle->last_reason;
}

static void blame_pause(struct cycle *cycle, struct autocluster *autocluster)
{
    const struct group *group = autocluster->needs.submitter->group;

    while (group->parent != NULL && group->parent->paused)
        group = group->parent;
    autocluster_blame(
        cycle, autocluster,
        (struct reason){ .kind = REASON_PAUSED,
                         .subject = group->parent != NULL ? group->node->name : NULL });
}

static void join_line(struct autocluster *autocluster)
{
    const struct job_needs *needs = &autocluster->needs;
    struct submitter *submitter = needs->submitter;
    double jobs = (double)autocluster->job_count;

    submitter->line[submitter->line_length++] = autocluster;
    submitter->idle_jobs += autocluster->job_count;
    submitter->idle_weight += weight_exact(needs->weight) * jobs;
    submitter->group->idle_jobs += autocluster->job_count;
    submitter->group->idle_cores += weight_exact(needs->requests[RESOURCE_CPUS]) * jobs;
}

static void line_up(struct cycle *cycle, struct autocluster *autocluster)
{
    const struct job_needs *needs = &autocluster->needs;

    autocluster->next = autocluster->first;
    autocluster->first_idle = autocluster->first.job;
    autocluster->idle_jobs = autocluster->job_count;
    autocluster->reason = NULL;
    autocluster->reservation = 0;
    autocluster->run = NULL;
    autocluster->backed_off = (struct slot_list){ 0 };
    autocluster->ways = WAY_IDLE | (cycle->rules->match->considers_preemption ? WAY_EVICT : 0) |
                        (cycle->rules->reserves_room ? WAY_RESERVE : 0);
    autocluster->last_slot = NO_SLOT;
    autocluster->idle_search = SEARCH_FOUND;
    autocluster->weight = needs->weight;
    autocluster->too_heavy_at = -1;
    if (needs->aside_subject != NULL && needs->aside_for == REASON_COSTLY)
        autocluster_blame(cycle, autocluster, work_account_reason(needs->work));
    else if (needs->aside_subject != NULL)
        autocluster_blame(
            cycle, autocluster,
            (struct reason){ .kind = needs->aside_for, .subject = needs->aside_subject });
    else if (needs->submitter->group->paused)
        blame_pause(cycle, autocluster);
    else
        join_line(autocluster);
}

static void add_up_demand(const struct cycle *cycle, const struct submitter *submitter)
{
    double demand = cycle->rules->demand.is_weighted
                        ? submitter->used.weight + submitter->idle_weight
                        : submitter->used.slots + (double)submitter->idle_jobs;

    submitter->group->demand.own += demand;
    for (struct group *group = submitter->group; group != NULL; group = group->parent)
        group->demand.subtree += demand;
}

struct numbered_refusal {
    uint32_t number; /* of the autocluster */
    slot_id slot;
};

static int compare_refusals(const void *left, const void *right)
{
    const struct numbered_refusal *a = left, *b = right;

    return a->number != b->number ? COMPARE(a->number, b->number) : COMPARE(a->slot, b->slot);
}

static void apply_refusals(struct cycle *cycle)
{
    size_t count = cycle->input->refusal_count;
    struct numbered_refusal *refusals = arena_alloc(cycle->scratch, count, sizeof(*refusals));
    slot_id *slots = arena_alloc(cycle->scratch, count, sizeof(*slots));
    struct slot_list *by_number;

    for (size_t i = 0; i < count; i++) {
        const struct refused_pair *pair = &cycle->input->refusals[i];

        refusals[i] = (struct numbered_refusal){
            autocluster_cache_number(cycle->autocluster_cache, pair->job), pair->slot
        };
    }
    qsort(refusals, count, sizeof(*refusals), compare_refusals);
    by_number = arena_alloc(cycle->scratch, refusals[count - 1].number + 1, sizeof(*by_number));
    for (size_t i = count; i-- > 0;) {
        slots[i] = refusals[i].slot;
        by_number[refusals[i].number].ids = &slots[i];
        by_number[refusals[i].number].count++;
    }
    for (size_t i = 0; i < cycle->autocluster_count; i++) {
        if (cycle->autoclusters[i]->number <= refusals[count - 1].number)
            cycle->autoclusters[i]->backed_off = by_number[cycle->autoclusters[i]->number];
    }
}

static struct ad_view waiting_job(void *context, size_t at)
{
    const struct autocluster *autocluster = ((const struct cycle *)context)->autoclusters[at];

    if (autocluster->reason != NULL || work_account_is_overdrawn(autocluster->needs.work))
        return (struct ad_view){ 0 };
    return (struct ad_view){ autocluster->sample.job, .account = &autocluster->needs.work->eval };
}

void demand_line_up(struct cycle *cycle)
{
    for (size_t i = 0; i < cycle->submitter_count; i++) {
        struct submitter *submitter = cycle->submitters[i];

        submitter->line =
            arena_alloc(cycle->scratch, submitter->autocluster_count, sizeof(struct autocluster *));
    }
    for (size_t i = 0; i < cycle->autocluster_count; i++) {
        autoclusters_prefetch(cycle->autoclusters, cycle->autocluster_count, i);
        line_up(cycle, cycle->autoclusters[i]);
    }
    for (size_t i = 0; i < cycle->submitter_count; i++)
        add_up_demand(cycle, cycle->submitters[i]);
    if (cycle->input->refusal_count > 0)
        apply_refusals(cycle);
    match_index_expect(cycle->index,
                       (struct waiting_jobs){ cycle->autocluster_count, waiting_job, cycle });
}

/* One that has no job left keeps the id of its last, and so the line stays sorted. */
static bool goes_before(const struct autocluster *a, const struct autocluster *b)
{
    return autocluster_compare(a, a->next.job, b, b->next.job) < 0;
}

static void move_back(struct submitter *submitter, size_t place)
{
    struct autocluster **line = submitter->line;
    struct autocluster *moved = line[place];
    size_t low = place + 1, high = submitter->line_length;

    if (low == high || goes_before(moved, line[low]))
        return;
    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (goes_before(line[middle], moved))
            low = middle + 1;
        else
            high = middle;
    }
    memmove(&line[place], &line[place + 1], (low - 1 - place) * sizeof(struct autocluster *));
    line[low - 1] = moved;
}

void demand_note_served(struct submitter *submitter, size_t place, bool is_matched)
{
    struct autocluster *autocluster = submitter->line[place];
    bool was_first_idle = job_id_compare(autocluster->first_idle, autocluster->next.job) == 0;

    job_position_advance(&autocluster->next);
    if (autocluster->next.node != NULL)
        move_back(submitter, place);
    if (!is_matched)
        return;
    if (was_first_idle)
        autocluster->first_idle = autocluster->next.job;
    autocluster->idle_jobs--;
    submitter->idle_jobs--;
    submitter->idle_weight -= weight_exact(autocluster->needs.weight);
}
