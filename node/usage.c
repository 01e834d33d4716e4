/* usage.c - what the model makes of measurements. */
#include <math.h>

#include "node/model.h"

/* A change in load that is worth a new ad, in cores. */
static const double NOTABLE_LOAD_CHANGE = 0.5;

void node_report_usage(struct node *node, struct node_claim *claim, struct job_usage usage,
                       int64_t now)
{
    struct claim_state *claim_state = claim_state_of(claim);

    node_set_time(node, now);
    claim_state->partition->load += usage.load - claim->usage.load;
    claim->usage = usage;
    if (!claim_state->measured ||
        fabs(usage.load - claim_state->published_load) >= NOTABLE_LOAD_CHANGE) {
        claim_state->published_load = usage.load;
        slot_touch(node, claim_state->slot);
        slot_touch(node, &claim_state->partition->slot);
    }
    claim_state->measured = true;
    if (usage.memory_mb > claim->amounts.of[RESOURCE_MEMORY])
        evict_kill(node, claim_state, STOP_OVER_MEMORY);
    else if (usage.disk_kb > claim->amounts.of[RESOURCE_DISK])
        evict_kill(node, claim_state, STOP_OVER_DISK);
    evict_read_promises(node, claim_state);
    evict_review(node, claim_state);
    affinity_watch_load(node, claim_state);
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
