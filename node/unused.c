/* unused.c - the cores that do no work, each with the first reason that applies. */
#include <math.h>

#include "node/model.h"
#include "pool/attr_names.h"

static const struct {
    enum unused_kind kind;
    const char *attribute;
} published[] = {
    { UNUSED_CLAIMED_IDLE, ATTR_UNUSED_CPUS_CLAIMED_IDLE },
    { UNUSED_DRAINING, ATTR_UNUSED_CPUS_DRAINING },
    { UNUSED_OWNER, ATTR_UNUSED_CPUS_OWNER },
    { UNUSED_LOW_MEMORY, ATTR_UNUSED_CPUS_LOW_MEMORY },
    { UNUSED_LOW_DISK, ATTR_UNUSED_CPUS_LOW_DISK },
    { UNUSED_NO_MATCH, ATTR_UNUSED_CPUS_NO_MATCH },
};

/*
 * A START that is false with no job in sight is false for them all. One that only guards the last
 * cores, as the 8-core rule does, is not the owner's refusal, so the slot is taken as empty.
 */
static bool refuses_all(const struct node *node, const struct partition *partition)
{
    struct slot_view slot;
    bool truth = true;

    slot_view_fill(node, &partition->slot, &partition->total, &slot);
    value_to_bool(slot_view_eval(node, &slot, KEY_START, NULL), &truth);
    return !truth;
}

/* A slot that is small to begin with is not short of anything. */
static bool is_low(const struct partition *partition, size_t resource, double threshold)
{
    return partition->free.of[resource] < fmin(threshold, partition->total.of[resource]);
}

static enum unused_kind why_unclaimed(const struct node *node, const struct partition *partition)
{
    if (node_is_draining(node))
        return UNUSED_DRAINING;
    if (partition->is_owned || refuses_all(node, partition))
        return UNUSED_OWNER;
    if (is_low(partition, RESOURCE_MEMORY, node->settings->low_memory_mb))
        return UNUSED_LOW_MEMORY;
    if (node_disk_is_full(node) || is_low(partition, RESOURCE_DISK, node->settings->low_disk_kb))
        return UNUSED_LOW_DISK;
    return UNUSED_NO_MATCH;
}

/* Work beyond a request, as a background job's, fills claimed cores first and then free ones. */
static void count_unused(const struct node *node, const struct partition *partition,
                         double cores[UNUSED_KIND_COUNT])
{
    double unused = fmax(partition->total.of[RESOURCE_CPUS] - partition->load, 0);
    double unclaimed = fmin(fmax(partition->free.of[RESOURCE_CPUS], 0), unused);

    cores[UNUSED_CLAIMED_IDLE] += unused - unclaimed;
    if (unclaimed > 0)
        cores[why_unclaimed(node, partition)] += unclaimed;
}

void node_count_unused(struct node *node, double cores[UNUSED_KIND_COUNT])
{
    double in_no_slot = node->total.of[RESOURCE_CPUS];

    node_set_time(node, node->now); /* other nodes share the evaluator */
    vec_foreach (partition, &node->partitions) {
        count_unused(node, partition, cores);
        in_no_slot -= partition->total.of[RESOURCE_CPUS];
    }
    cores[UNUSED_OWNER] += fmax(in_no_slot, 0);
}

void unused_publish(struct node *node, const struct partition *partition, struct ad_builder *ad)
{
    double cores[UNUSED_KIND_COUNT] = { 0 };

    count_unused(node, partition, cores);
    for (size_t i = 0; i < ARRAY_SIZE(published); i++)
        ad_set_value(ad, published[i].attribute,
                     amount_value(round(cores[published[i].kind] * 10) / 10));
}
