#include "negotiator/unused.h"

#include <strings.h>

#include "negotiator/hold.h"
#include "negotiator/usage.h"

/* How many kinds of job that a policy stopped are tried against each slot: the narrowest. */
enum {
    STOPPED_KINDS_MAX = 8
};

/* The jobs that still wait, in brief. */
struct backlog {
    bool any;
    double least[STANDARD_RESOURCES];
    struct bidder stopped[STOPPED_KINDS_MAX];
    size_t stopped_count;
};

static bool is_stopped_by_policy(enum reason_kind kind)
{
    return kind == REASON_PAUSED || kind == REASON_QUOTA || kind == REASON_SURPLUS_CLOSED ||
           kind == REASON_CEILING || kind == REASON_CONCURRENCY_LIMIT;
}

static void survey(struct cycle *cycle, struct backlog *backlog)
{
    struct heap stopped = { 0 };
    struct job_kind *kind;

    backlog->any = false;
    backlog->stopped_count = 0;
    vec_foreach (listed, &cycle->kinds) {
        kind = *listed;
        if (kind->idle_jobs == 0 || kind->reason->kind == REASON_BAD_JOB ||
            kind->reason->kind == REASON_CONSTRAINT)
            continue;
        for (size_t r = 0; r < STANDARD_RESOURCES; r++)
            backlog->least[r] =
                backlog->any ? fmin(backlog->least[r], kind->requests[r]) : kind->requests[r];
        backlog->any = true;
        if (is_stopped_by_policy(kind->reason->kind))
            heap_push(&stopped, kind->requests[RESOURCE_CPUS], kind);
    }
    while (backlog->stopped_count < STOPPED_KINDS_MAX && (kind = heap_pop(&stopped)) != NULL) {
        struct bidder *bidder = &backlog->stopped[backlog->stopped_count++];

        bidder_init(bidder, cycle, kind, false);
        bidder->bid.allows = NULL;
    }
    heap_free(&stopped);
}

static bool would_take_stopped_job(struct cycle *cycle, const struct backlog *backlog, slot_id slot)
{
    struct placement placement;

    for (size_t i = 0; i < backlog->stopped_count; i++) {
        if (market_try(cycle->market, &backlog->stopped[i].bid, slot, &placement) == SEARCH_FOUND)
            return true;
    }
    return false;
}

static enum unused_kind cause_on(struct cycle *cycle, const struct backlog *backlog,
                                 const struct market_slot *slot, const struct amounts *free_now)
{
    const char *state = ad_string(slot->ad, "State");

    if (slot->is_draining || (state != NULL && strcasecmp(state, "Drained") == 0))
        return UNUSED_DRAINING;
    if (state != NULL && strcasecmp(state, "Owner") == 0)
        return UNUSED_OWNER;
    if (hold_on(cycle, slot->id) != NULL)
        return UNUSED_HELD;
    if (!backlog->any)
        return UNUSED_NO_DEMAND;
    if (would_take_stopped_job(cycle, backlog, slot->id))
        return UNUSED_POLICY;
    if (free_now->of[RESOURCE_CPUS] < backlog->least[RESOURCE_CPUS])
        return UNUSED_NO_MATCH;
    if (free_now->of[RESOURCE_MEMORY] < backlog->least[RESOURCE_MEMORY])
        return UNUSED_LOW_MEMORY;
    if (free_now->of[RESOURCE_DISK] < backlog->least[RESOURCE_DISK])
        return UNUSED_LOW_DISK;
    return UNUSED_NO_MATCH;
}

enum unused_kind unused_cause(struct cycle *cycle, const struct market_slot *slot)
{
    struct amounts free_now = market_free(cycle->market, slot->id);
    struct backlog backlog;

    survey(cycle, &backlog);
    return cause_on(cycle, &backlog, slot, &free_now);
}

void unused_count(struct cycle *cycle)
{
    struct slot_list open = market_open_slots(cycle->market);
    double *cores = cycle->decision->unused_cores;
    struct backlog backlog;

    survey(cycle, &backlog);
    cores[UNUSED_CLAIMED_IDLE] = cycle->usage->claimed_idle_cores;
    for (size_t i = 0; i < open.count; i++) {
        const struct market_slot *slot = market_slot(cycle->market, open.ids[i]);
        struct amounts free_now = market_free(cycle->market, slot->id);

        if (free_now.of[RESOURCE_CPUS] > 0)
            cores[cause_on(cycle, &backlog, slot, &free_now)] +=
                weight_exact(free_now.of[RESOURCE_CPUS]);
    }
}
