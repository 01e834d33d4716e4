/* devices.c - custom resources whose parts have names, such as GPUs. Each has one holder. */
#include <math.h>

#include "node/model.h"

void devices_distribute(struct node *node)
{
    vec_foreach (partition, &node->partitions) {
        struct amounts wanted = partition->total;

        vec_foreach (device, &node->devices) {
            if (device->partition == NULL && wanted.of[device->resource] >= 1) {
                device->partition = partition;
                wanted.of[device->resource]--;
            }
        }
    }
    vec_foreach (device, &node->devices) {
        struct resource_attrs *attrs = &node->resource_attrs[device->resource];

        if (attrs->assigned == NULL)
            attrs->assigned =
                xasprintf("Assigned%s", node->resources->items[device->resource].name.text);
    }
}

void devices_round_up(const struct node *node, struct amounts *amounts)
{
    for (size_t i = STANDARD_RESOURCES; i < node->resources->count; i++) {
        if (node->resource_attrs[i].assigned != NULL)
            amounts->of[i] = ceil(amounts->of[i]);
    }
}

void devices_assign(struct node *node, const struct claim_state *claim_state)
{
    struct amounts wanted = claim_state->claim.amounts;

    vec_foreach (device, &node->devices) {
        if (device->partition == claim_state->partition && device->holder == NULL &&
            wanted.of[device->resource] >= 1) {
            device->holder = claim_state;
            wanted.of[device->resource]--;
        }
    }
}

void devices_release(struct node *node, const struct claim_state *claim_state)
{
    vec_foreach (device, &node->devices) {
        if (device->holder == claim_state)
            device->holder = NULL;
    }
}

/* As in HTCondor, a partitionable slot lists all of its own, in use or not. */
static bool belongs_to(const struct device *device, const struct slot *slot)
{
    if (slot->claim_state != NULL)
        return device->holder == slot->claim_state;
    return device->partition == slot->partition;
}

void devices_publish(const struct node *node, const struct slot *slot, struct ad_builder *ad)
{
    for (size_t i = STANDARD_RESOURCES; i < node->resources->count; i++) {
        struct buf ids = { 0 };

        vec_foreach (device, &node->devices) {
            if (device->resource == i && belongs_to(device, slot))
                buf_printf(&ids, "%s%s", ids.len > 0 ? "," : "", device->id);
        }
        if (ids.len > 0)
            ad_set_string(ad, node->resource_attrs[i].assigned, buf_text(&ids));
        buf_free(&ids);
    }
}
