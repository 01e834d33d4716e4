/* slot.c - slots coming and going, their states, and the list of those whose ads have changed. */
#include <strings.h>

#include "node/model.h"

void slot_begin(struct node *node, struct slot *slot, struct partition *partition)
{
    slot->partition = partition;
    slot->state = STATE_UNCLAIMED;
    slot->state_since = slot->activity_since = node->now;
    slot->caller_id = NO_SLOT;
}

static enum slot_state current_state(const struct node *node, const struct slot *slot)
{
    if (slot->claim_state != NULL)
        return claim_is_leaving(slot->claim_state) ? STATE_PREEMPTING : STATE_CLAIMED;
    if (node_is_draining(node))
        return STATE_DRAINED;
    return slot->partition->is_owned ? STATE_OWNER : STATE_UNCLAIMED;
}

static enum slot_activity current_activity(const struct node *node, const struct slot *slot)
{
    if (slot->claim_state != NULL)
        return slot->claim_state->activity;
    return node_is_draining(node) && node->claims.count > 0 ? ACTIVITY_RETIRING : ACTIVITY_IDLE;
}

void slot_touch(struct node *node, struct slot *slot)
{
    enum slot_state state = current_state(node, slot);
    enum slot_activity activity = current_activity(node, slot);

    if (state != slot->state)
        slot->state_since = node->now;
    if (state != slot->state || activity != slot->activity)
        slot->activity_since = node->now;
    slot->state = state;
    slot->activity = activity;
    if (!slot->changed) {
        slot->changed = true;
        vec_push(&node->changed, slot);
    }
}

void slot_touch_all(struct node *node)
{
    vec_foreach (partition, &node->partitions) {
        slot_touch(node, &partition->slot);
        vec_foreach (child, &partition->children) {
            if ((*child)->claim_state != NULL)
                slot_touch(node, *child);
        }
    }
}

/* The one with the lowest number, so that names stay short. */
static struct slot *unused_child(struct node *node, struct partition *partition)
{
    const char *parent = partition->slot.name;
    int before_host = (int)strcspn(parent, "@");
    struct slot *child;

    if (partition->children_in_use < partition->children.count) {
        vec_foreach (known, &partition->children) {
            if ((*known)->claim_state == NULL)
                return *known;
        }
    }
    child = xcalloc(1, sizeof(*child));
    child->number = (int)partition->children.count + 1;
    child->name = xasprintf("%.*s_%d%s", before_host, parent, child->number, parent + before_host);
    slot_begin(node, child, partition);
    vec_push(&partition->children, child);
    return child;
}

void slot_occupy(struct node *node, struct claim_state *claim_state)
{
    struct partition *partition = claim_state->partition;
    struct slot *slot = &partition->slot;

    if (partition->partitionable) {
        slot = unused_child(node, partition);
        partition->children_in_use++;
    }
    slot->claim_state = claim_state;
    claim_state->slot = slot;
    claim_state->claim.slot_name = slot->name;
    slot_touch(node, slot);
    slot_touch(node, &partition->slot);
}

void slot_vacate(struct node *node, struct claim_state *claim_state)
{
    claim_state->partition->children_in_use -= claim_state->partition->partitionable;
    claim_state->slot->claim_state = NULL;
    slot_touch(node, claim_state->slot);
}

struct slot *slot_find(const struct node *node, const char *name)
{
    vec_foreach (partition, &node->partitions) {
        if (strcasecmp(partition->slot.name, name) == 0)
            return &partition->slot;
        vec_foreach (child, &partition->children) {
            if (strcasecmp((*child)->name, name) == 0)
                return *child;
        }
    }
    return NULL;
}

struct amounts partition_on_offer(const struct node *node, const struct partition *partition)
{
    struct amounts room = partition->free;

    vec_foreach (device, &node->devices) {
        if (device->partition == partition && device->is_offline && device->holder == NULL &&
            device->next_holder == NULL)
            room.of[device->resource]--;
    }
    for (size_t i = 0; i < RESOURCES_MAX; i++)
        room.of[i] = room.of[i] > 0 ? room.of[i] : 0;
    room.of[RESOURCE_CPUS] += partition->extra_cpus;
    if (node_disk_is_full(node))
        room.of[RESOURCE_DISK] = 0;
    return room;
}

void node_refresh(struct node *node, int64_t now)
{
    node_set_time(node, now);
    slot_touch_all(node);
}

bool node_next_update(struct node *node, struct slot_update *update)
{
    node_set_time(node, node->now); /* other nodes share the evaluator */
    while (node->changed_taken < node->changed.count) {
        struct slot *slot = node->changed.items[node->changed_taken++];
        bool exists = slot->claim_state != NULL || slot == &slot->partition->slot;
        bool is_news = exists || slot->published;

        slot->changed = false;
        slot->published = exists;
        if (is_news) {
            *update = (struct slot_update){
                .name = slot->name,
                .ad = exists ? slot_ad_make(node, slot) : NULL,
                .id = &slot->caller_id,
            };
            return true;
        }
    }
    node->changed_taken = node->changed.count = 0;
    return false;
}
