/* usage.c - what the model makes of measurements. */
#include <math.h>

#include "node/model.h"

/* A change in load that is worth a new ad, in cores. */
static const double NOTABLE_LOAD_CHANGE = 0.5;

void node_report_usage(struct node *node, struct claim *claim, struct job_usage usage, int64_t now)
{
    struct tenant *tenant = tenant_of(claim);

    node_set_time(node, now);
    tenant->partition->load += usage.load - claim->usage.load;
    claim->usage = usage;
    if (!tenant->measured || fabs(usage.load - tenant->published_load) >= NOTABLE_LOAD_CHANGE) {
        tenant->published_load = usage.load;
        slot_touch(node, tenant->slot);
        slot_touch(node, &tenant->partition->slot);
    }
    tenant->measured = true;
    if (usage.memory_mb > claim->amounts.of[RESOURCE_MEMORY])
        evict_kill(node, tenant, STOP_OVER_MEMORY);
    else if (usage.disk_kb > claim->amounts.of[RESOURCE_DISK])
        evict_kill(node, tenant, STOP_OVER_DISK);
    evict_read_promises(node, tenant);
    evict_review(node, tenant);
    affinity_watch_load(node, tenant);
    node_review_if_shared(node);
}

void node_report_machine(struct node *node, struct machine_usage usage, int64_t now)
{
    bool was_full = node_disk_is_full(node);

    node_set_time(node, now);
    node->measured = usage;
    if (node_disk_is_full(node) != was_full)
        slot_touch_all(node);
    node_review_if_shared(node);
}
