#include "negotiator/explain/unused_cores.h"

#include <strings.h>

#include "base/heap.h"
#include "negotiator/match/availability.h"
#include "negotiator/shares/pool_usage.h"
#include "negotiator/shares/reservation.h"
#include "pool/attr_names.h"

/* How many autoclusters that a policy stopped are tried against each slot: the narrowest. */
enum {
    STOPPED_AUTOCLUSTERS_MAX = 8
};

/* The jobs that still wait, in brief. */
struct idle_summary {
    bool any;
    double least[STANDARD_RESOURCES];
    struct slot_search stopped[STOPPED_AUTOCLUSTERS_MAX];
    size_t stopped_count;
};

static bool is_stopped_by_policy(enum reason_kind kind)
{
    return kind == REASON_PAUSED || kind == REASON_QUOTA || kind == REASON_SURPLUS_CLOSED ||
           kind == REASON_CEILING || kind == REASON_CONCURRENCY_LIMIT;
}

static void sum_up_idle_jobs(struct cycle *cycle, struct idle_summary *idle)
{
    struct heap stopped = { 0 };
    struct autocluster *autocluster;

    idle->any = false;
    idle->stopped_count = 0;
    for (size_t at = 0; at < cycle->autocluster_count; at++) {
        autoclusters_prefetch(cycle->autoclusters, cycle->autocluster_count, at);
        autocluster = cycle->autoclusters[at];
        if (autocluster->idle_jobs == 0 || autocluster->reason->kind == REASON_BAD_JOB ||
            autocluster->reason->kind == REASON_CONSTRAINT)
            continue;
        for (size_t r = 0; r < STANDARD_RESOURCES; r++)
            idle->least[r] = idle->any ? fmin(idle->least[r], autocluster->needs.requests[r])
                                       : autocluster->needs.requests[r];
        idle->any = true;
        if (is_stopped_by_policy(autocluster->reason->kind))
            heap_push(&stopped, autocluster->needs.requests[RESOURCE_CPUS], autocluster);
    }
    while (idle->stopped_count < STOPPED_AUTOCLUSTERS_MAX &&
           (autocluster = heap_pop(&stopped)) != NULL) {
        struct slot_search *search = &idle->stopped[idle->stopped_count++];

        slot_search_init(search, cycle, autocluster, false);
        search->query.allows = NULL;
    }
    heap_free(&stopped);
}

static bool would_take_stopped_job(struct cycle *cycle, const struct idle_summary *idle,
                                   slot_id slot)
{
    struct placement placement;

    for (size_t i = 0; i < idle->stopped_count; i++) {
        if (match_index_try(cycle->index, &idle->stopped[i].query, slot, &placement) ==
            SEARCH_FOUND)
            return true;
    }
    return false;
}

static enum unused_kind cause_on(struct cycle *cycle, const struct idle_summary *idle,
                                 const struct slot_facts *slot, const struct amounts *free_now)
{
    enum availability availability = slot_availability(cycle->index, slot->id);

    if (availability == SLOT_DISCONNECTED)
        return UNUSED_DISCONNECTED;
    if (availability == SLOT_DRAINING)
        return UNUSED_DRAINING;
    if (strcasecmp(ad_text(slot->ad, ATTR_STATE), "Owner") == 0)
        return UNUSED_OWNER;
    if (availability == SLOT_REFUSING)
        return UNUSED_REFUSING;
    if (reservation_on(cycle, slot->id) != NULL)
        return UNUSED_RESERVED;
    if (!idle->any)
        return UNUSED_NO_DEMAND;
    if (would_take_stopped_job(cycle, idle, slot->id))
        return UNUSED_POLICY;
    if (free_now->of[RESOURCE_CPUS] < idle->least[RESOURCE_CPUS])
        return UNUSED_NO_MATCH;
    if (free_now->of[RESOURCE_MEMORY] < idle->least[RESOURCE_MEMORY])
        return UNUSED_LOW_MEMORY;
    if (free_now->of[RESOURCE_DISK] < idle->least[RESOURCE_DISK])
        return UNUSED_LOW_DISK;
    return UNUSED_NO_MATCH;
}

enum unused_kind unused_cause(struct cycle *cycle, const struct slot_facts *slot)
{
    struct amounts free_now = match_index_free(cycle->index, slot->id);
    struct idle_summary idle;

    sum_up_idle_jobs(cycle, &idle);
    return cause_on(cycle, &idle, slot, &free_now);
}

static void note_refusal(struct cycle *cycle, const struct slot_facts *slot)
{
    struct buf clause = { 0 };

    slot_refusal_print(&clause, cycle->index, slot->id);
    if (clause.len > 0)
        vec_push(&cycle->decision->refusing_slots,
                 (struct refusing_slot){ cycle_keep_text(cycle, ad_text(slot->ad, ATTR_MACHINE)),
                                         cycle_keep_text(cycle, clause.data) });
    buf_free(&clause);
}

static int compare_refusals(const void *left, const void *right)
{
    const struct refusing_slot *a = left, *b = right;
    int order = strcasecmp(a->machine, b->machine);

    return order != 0 ? order : strcmp(a->clause, b->clause);
}

void unused_count(struct cycle *cycle)
{
    struct slot_list open = match_index_open_slots(cycle->index);
    double *cores = cycle->decision->unused_cores;
    struct idle_summary idle;
    bool is_summed_up = false;

    cores[UNUSED_CLAIMED_IDLE] = cycle->usage->claimed_idle_cores;
    for (size_t i = 0; i < open.count; i++) {
        const struct slot_facts *slot = match_index_slot(cycle->index, open.ids[i]);
        struct amounts free_now = match_index_free(cycle->index, slot->id);
        enum unused_kind cause;

        if (free_now.of[RESOURCE_CPUS] <= 0)
            continue;
        if (!is_summed_up)
            sum_up_idle_jobs(cycle, &idle);
        is_summed_up = true;
        cause = cause_on(cycle, &idle, slot, &free_now);
        cores[cause] += weight_exact(free_now.of[RESOURCE_CPUS]);
        if (cause == UNUSED_OWNER || cause == UNUSED_REFUSING)
            note_refusal(cycle, slot);
    }
    vec_sort(&cycle->decision->refusing_slots, compare_refusals);
}
