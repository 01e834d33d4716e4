/* node.c - a node's life, its time, and what it hands to its caller. */
#include <math.h>

#include "node/model.h"

struct node *node_begin(const struct node_settings *settings, const struct machine *machine,
                        char *resource_names, int64_t now)
{
    struct resource_list *resources = resource_list_parse(resource_names);
    struct node *node;

    if (resources == NULL) {
        free(resource_names);
        return NULL;
    }
    node = xcalloc(1, sizeof(*node));
    node->settings = settings;
    node->name = xstrdup(machine->name);
    node->attributes = ad_keep(machine->attributes);
    node->lacks_cpu_weights = machine->lacks_cpu_weights;
    node->has_full_ads = machine->has_full_ads;
    node->born_at = now;
    node->resource_names = resource_names;
    node->resources = resources;
    node->measured.free_memory_mb = node->measured.free_disk_kb = INFINITY;
    for (size_t i = 0; i < resources->count; i++)
        node->resource_attrs[i].total_slot =
            xasprintf("TotalSlot%s", resources->items[i].name.text);
    /* A machine that pretends to more cores than it has cannot give each job its own. */
    if (machine->topology != NULL && machine->cpus <= (double)machine->topology->cpu_count)
        node->pinning = pinning_create(machine->topology);
    node_set_time(node, now);
    return node;
}

void node_add_partition(struct node *node, char *name, int number,
                        const struct slot_type *slot_type, const struct amounts *total)
{
    vec_push(&node->partitions, (struct partition){
                                    .slot = { .name = name, .number = number },
                                    .type = slot_type->number,
                                    .partitionable = slot_type->partitionable,
                                    .total = *total,
                                    .free = *total,
                                    .overloaded_since = NEVER,
                                });
}

void node_open(struct node *node)
{
    vec_foreach (partition, &node->partitions)
        slot_begin(node, &partition->slot, partition);
    devices_distribute(node);
    node_reconfigure(node, node->settings, node->now);
}

static int add_slots(struct node *node, struct allot_err *err)
{
    const struct node_settings *settings = node->settings;
    struct amounts *totals;
    size_t count = 0;
    int rc;

    vec_foreach (slot_type, &settings->slot_types)
        count += slot_type->count;
    totals = xcalloc(count, sizeof(*totals));
    rc = layout_divide(settings->slot_types.items, settings->slot_types.count, node->resources,
                       &node->total, totals, err);
    vec_foreach (slot_type, &settings->slot_types) {
        for (size_t i = 0; rc == 0 && i < slot_type->count; i++) {
            int number = (int)node->partitions.count + 1;

            node_add_partition(node, xasprintf("slot%d@%s", number, node->name), number, slot_type,
                               &totals[number - 1]);
        }
    }
    free(totals);
    return rc;
}

struct node *node_create(const struct node_settings *settings, const struct machine *machine,
                         int64_t now, struct allot_err *err)
{
    struct node *node = node_begin(settings, machine, xstrdup(settings->resource_names), now);

    node->total = settings->custom_amounts;
    node->total.of[RESOURCE_CPUS] = machine->cpus;
    node->total.of[RESOURCE_MEMORY] = machine->memory_mb;
    node->total.of[RESOURCE_DISK] = machine->disk_kb;
    vec_foreach (device, &settings->devices)
        devices_add(node, device->resource, span_of(device->id));
    if (add_slots(node, err) < 0 || devices_meet_conditions(node, err) < 0) {
        node_destroy(node);
        return NULL;
    }
    node_open(node);
    return node;
}

static void partition_free(struct partition *partition)
{
    vec_foreach (child, &partition->children) {
        ad_release((*child)->with_devices);
        free((*child)->name);
        free(*child);
    }
    vec_free(&partition->children);
    ad_release(partition->common);
    ad_release(partition->common_children);
    ad_release(partition->slot.with_devices);
    free(partition->slot.name);
}

void node_destroy(struct node *node)
{
    if (node == NULL)
        return;
    vec_foreach (claim_state, &node->claims)
        claim_state_free(*claim_state);
    vec_foreach (partition, &node->partitions)
        partition_free(partition);
    vec_foreach (device, &node->devices) {
        free(device->id);
        free(device->attribute);
    }
    for (size_t i = 0; i < node->resources->count; i++)
        free(node->resource_attrs[i].total_slot);
    vec_free(&node->claims);
    vec_free(&node->partitions);
    vec_free(&node->devices);
    vec_free(&node->actions);
    vec_free(&node->changed);
    drain_clear(&node->drain);
    pinning_destroy(node->pinning);
    resource_list_destroy(node->resources);
    ad_release(node->viewed);
    ad_release(node->attributes);
    free(node->resource_names);
    free(node->name);
    free(node);
}

static void apply_policy(struct node *node)
{
    node->policy_edition++;
    machine_ads_rebuild(node);
    vec_foreach (claim_state, &node->claims)
        evict_read_promises(node, *claim_state);
    evict_poll_policy(node);
    node_review(node);
}

void node_reconfigure(struct node *node, const struct node_settings *settings, int64_t now)
{
    node->settings = settings;
    node_set_time(node, now);
    lifetime_plan(node);
    apply_policy(node);
    affinity_review(node);
}

void node_set_attributes(struct node *node, const struct ad *attributes, int64_t now)
{
    const struct ad *old = node->attributes;

    node->attributes = ad_keep(attributes);
    ad_release(old);
    node_set_time(node, now);
    apply_policy(node);
}

void node_set_time(struct node *node, int64_t now)
{
    node->now = now;
    evaluator_set_time(node->settings->evaluator, now);
}

static void shift(int64_t *time, int64_t step)
{
    if (*time != NEVER)
        *time += step;
}

static void shift_slot(struct slot *slot, int64_t step)
{
    shift(&slot->state_since, step);
    shift(&slot->activity_since, step);
}

void node_shift_clock(struct node *node, int64_t step)
{
    vec_foreach (partition, &node->partitions) {
        shift_slot(&partition->slot, step);
        shift(&partition->overloaded_since, step);
        vec_foreach (child, &partition->children)
            shift_slot(*child, step);
    }
    vec_foreach (claim_state, &node->claims) {
        shift(&(*claim_state)->claim.started_at, step);
        shift(&(*claim_state)->kill_at, step);
    }
    shift(&node->born_at, step);
    node_reconfigure(node, node->settings, node->now + step);
}

int64_t node_wake_time(const struct node *node)
{
    return node->wake_at;
}

void node_wake_by(struct node *node, int64_t time)
{
    if (time > node->now && time < node->wake_at)
        node->wake_at = time;
}

void node_review(struct node *node)
{
    bool is_done;

    node->wake_at = node->poll_at;
    lifetime_review(node);
    drain_review(node);
    vec_foreach (claim_state, &node->claims)
        evict_review(node, *claim_state);
    vec_foreach (partition, &node->partitions)
        oversubscribe_review(node, partition);
    is_done = node->lifetime.phase == LIFE_CLOSED || node->drain.then == THEN_EXIT;
    if (is_done && node->claims.count == 0 && !node->has_exited) {
        node->has_exited = true;
        node_act(node, ACTION_EXIT, NULL);
    }
}

void node_review_if_shared(struct node *node)
{
    if (node_is_draining(node) || node->settings->oversubscribes)
        node_review(node);
}

void node_advance(struct node *node, int64_t now)
{
    node_set_time(node, now);
    if (now >= node->poll_at)
        evict_poll_policy(node);
    node_review(node);
}

void node_act(struct node *node, enum action_kind kind, struct claim_state *claim_state)
{
    vec_push(&node->actions,
             (struct node_action){ kind, claim_state != NULL ? &claim_state->claim : NULL });
}

bool node_next_action(struct node *node, struct node_action *action)
{
    if (node->actions_taken == node->actions.count) {
        node->actions_taken = node->actions.count = 0;
        return false;
    }
    *action = node->actions.items[node->actions_taken++];
    return true;
}
