/*
 * oversubscribe.c - offering again the cores that jobs hold and do not use.
 *
 * Only cores are oversubscribed. An extra job's memory and disk come out of what is unclaimed, so
 * the worst that it can do to a regular job is to slow it for a while.
 */
#include <math.h>

#include "node/model.h"

/* Load is never quite zero, nor quite a whole number. In cores. */
static const double LOAD_NOISE = 0.25;

static double cores_of(const struct claim_state *claim_state)
{
    return claim_state->claim.amounts.of[RESOURCE_CPUS];
}

static bool is_extra_in(const struct claim_state *claim_state, const struct partition *partition)
{
    return claim_state->partition == partition && claim_state->claim.oversubscribed &&
           claim_state->activity != ACTIVITY_IDLE && !claim_is_leaving(claim_state);
}

/* Oldest first, since those have the most to lose. */
static void promote(struct node *node, struct partition *partition)
{
    double *free_cores = &partition->free.of[RESOURCE_CPUS];

    for (;;) {
        struct claim_state *oldest = NULL;

        vec_foreach (claim_state, &node->claims) {
            if (is_extra_in(*claim_state, partition) && cores_of(*claim_state) <= *free_cores &&
                (oldest == NULL || (*claim_state)->serial < oldest->serial))
                oldest = *claim_state;
        }
        if (oldest == NULL)
            return;
        oldest->claim.oversubscribed = false;
        *free_cores -= cores_of(oldest);
        slot_touch(node, oldest->slot);
        slot_touch(node, &partition->slot);
    }
}

struct demand {
    double measured; /* of the jobs that are staying */
    double expected; /* with young jobs taken at their word */
    double extra_cores;
};

/* Background jobs give way to any other, so only their request counts. */
static struct demand add_up_demand(struct node *node, const struct partition *partition)
{
    struct demand demand = { 0 };

    vec_foreach (each, &node->claims) {
        const struct claim_state *claim_state = *each;
        int64_t settles_at = claim_state->claim.started_at + node->settings->oversubscribe_window;
        double load = claim_state->claim.usage.load;

        if (claim_state->partition != partition)
            continue;
        if (claim_state->claim.in_background)
            load = fmin(load, cores_of(claim_state));
        if (!claim_is_leaving(claim_state))
            demand.measured += load;
        if (!claim_has_started(claim_state) || node->now < settles_at)
            load = fmax(load, cores_of(claim_state));
        demand.expected += load;
        demand.extra_cores += claim_state->claim.oversubscribed ? cores_of(claim_state) : 0;
        node_wake_by(node, settles_at);
    }
    return demand;
}

/* Youngest first, and no more than it takes. */
static void shed_load(struct node *node, const struct partition *partition, double excess)
{
    while (excess > 0) {
        struct claim_state *youngest = NULL;

        vec_foreach (claim_state, &node->claims) {
            if (is_extra_in(*claim_state, partition) &&
                (youngest == NULL || (*claim_state)->serial > youngest->serial))
                youngest = *claim_state;
        }
        if (youngest == NULL)
            return;
        excess -= youngest->claim.usage.load;
        evict_vacate(node, youngest, STOP_OVERLOAD);
    }
}

static void watch_overload(struct node *node, struct partition *partition, double load)
{
    double excess = load - partition->total.of[RESOURCE_CPUS] - LOAD_NOISE;
    int64_t evict_at;

    if (excess <= 0) {
        partition->overloaded_since = NEVER;
        return;
    }
    if (partition->overloaded_since == NEVER)
        partition->overloaded_since = node->now;
    evict_at = partition->overloaded_since + node->settings->oversubscribe_window;
    if (node->now >= evict_at)
        shed_load(node, partition, excess);
    node_wake_by(node, evict_at);
}

/* How many cores' worth of a resource is left, at the least that a core needs. */
static double cores_supported(double unclaimed, double measured, double per_core)
{
    return per_core > 0 ? floor(fmin(unclaimed, measured) / per_core) : INFINITY;
}

/* Returns the extra cores, and names what limits them. */
static double find_room(const struct node *node, const struct partition *partition,
                        struct demand demand, const char **limit)
{
    const struct node_settings *settings = node->settings;
    const double *left = partition->free.of;
    double total = partition->total.of[RESOURCE_CPUS];
    double unclaimed = fmax(left[RESOURCE_CPUS], 0);
    const struct {
        const char *name;
        double cores; /* the unclaimed ones included */
    } bounds[] = {
        { "Cpus", floor(total - demand.expected + LOAD_NOISE) },
        { "Memory", cores_supported(left[RESOURCE_MEMORY], node->measured.free_memory_mb,
                                    settings->low_memory_mb) },
        { "Disk", cores_supported(left[RESOURCE_DISK], node->measured.free_disk_kb,
                                  settings->low_disk_kb) },
        { "MaxFraction",
          unclaimed + ceil(total * settings->oversubscribe_fraction) - demand.extra_cores },
    };
    size_t lowest = 0;

    for (size_t i = 1; i < ARRAY_SIZE(bounds); i++) {
        if (bounds[i].cores < bounds[lowest].cores)
            lowest = i;
    }
    *limit = bounds[lowest].name;
    return node_is_draining(node) ? 0 : fmax(bounds[lowest].cores - unclaimed, 0);
}

void oversubscribe_review(struct node *node, struct partition *partition)
{
    const char *limit = NULL;
    double extra = 0;

    if (node->settings->oversubscribes && partition->partitionable) {
        struct demand demand;

        promote(node, partition);
        demand = add_up_demand(node, partition);
        watch_overload(node, partition, demand.measured);
        extra = find_room(node, partition, demand, &limit);
    }
    if (extra != partition->extra_cpus || limit != partition->extra_limit) {
        partition->extra_cpus = extra;
        partition->extra_limit = limit;
        slot_touch(node, &partition->slot);
    }
}
