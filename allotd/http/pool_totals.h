/* pool_totals.h - totals for each machine, kept as its slots change, so that no page scans the
 * slots. */
#ifndef ALLOT_ALLOTD_HTTP_POOL_TOTALS_H
#define ALLOT_ALLOTD_HTTP_POOL_TOTALS_H

#include "base/map.h"
#include "collector/collector.h"

/* Whole numbers, so that taking a slot away undoes adding it exactly. */
struct machine_totals {
    int64_t slots;
    int64_t cores;
    int64_t claimed_cores;
    int64_t claimed_slots;
    int64_t gpus; /* but for those offline */
    int64_t claimed_gpus;
    int64_t offline_gpus;
    int64_t free_memory_mb;
    int64_t draining_slots;
    int64_t disconnected_slots;
    int64_t offline_slots;
};

struct machine_summary {
    struct machine_totals totals;
    int64_t lost_at;    /* if it is disconnected or absent; 0 if that is not known */
    char *drain_reason; /* the last that a slot gave, or NULL */
};

/* Start with both maps empty, and ignoring case. */
struct pool_totals {
    struct map machines; /* to struct machine_summary */
    struct map
        absent_machines; /* the same; of these only slots and cores count, and not in `pool` */
    struct machine_totals pool;
};

/* A collector_listener whose context is the totals. */
void pool_totals_note_ad(void *context, const struct ad_change *change);
void pool_totals_free(struct pool_totals *totals);

#endif
