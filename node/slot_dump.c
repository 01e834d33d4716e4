/* slot_dump.c - a node modelled on a slot from `condor_status -long`. */
#include "node/model.h"
#include "pool/attr_names.h"

/* These tell of the job or the drain that the real slot had at the time. */
static const char *const passing_prefixes[] = {
    "Accepted",      "AccountingGroup", "Assigned",    "Child",           "ConcurrencyLimits",
    "CpusUsage",     "DiskUsage",       "Drain",       "Expected",        "GlobalJobId",
    "JobId",         "JobStart",        "MemoryUsage", "Preempting",      "PslotRollup",
    "PublicClaimId", "Remote",          "Retirement",  "TotalJobRunTime", "UnusedCpus",
};

static bool is_passing(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(passing_prefixes); i++) {
        if (text_starts_folded(name, passing_prefixes[i]))
            return true;
    }
    return false;
}

static const struct ad *lasting_attributes(const struct ad *slot)
{
    struct ad_builder *ad = ad_begin(ad_store_of(slot));
    struct ad_attr attr;

    for (struct ad_cursor cursor = { .ad = slot }; ad_next(&cursor, &attr);) {
        if (!is_passing(attr.name->spelling))
            ad_set_attr(ad, attr.name->spelling, &attr);
    }
    return ad_finish(ad);
}

/* The slot's own resources, and after them those that only the config has. */
static char *all_resource_names(const struct node_settings *settings, const struct ad *slot)
{
    const char *own = ad_string(slot, ATTR_MACHINE_RESOURCES);
    struct buf names = { 0 };

    buf_puts(&names, own != NULL ? own : "Cpus Memory Disk");
    for (size_t i = STANDARD_RESOURCES; i < settings->resources->count; i++) {
        if (!ad_has(slot, settings->resources->items[i].name.text))
            buf_printf(&names, " %s", settings->resources->items[i].name.text);
    }
    return buf_take(&names);
}

static double total_of(const struct node *node, const struct ad *slot, size_t resource)
{
    const struct node_settings *settings = node->settings;
    struct ad_key name = node->resources->items[resource].name;
    double configured = 0;

    for (size_t i = STANDARD_RESOURCES; i < settings->resources->count; i++) {
        if (ad_key_equals(settings->resources->items[i].name, name))
            configured = settings->custom_amounts.of[i];
    }
    return ad_real(slot, node->resource_attrs[resource].total_slot,
                   ad_real(slot, name.text, configured));
}

/* The devices that the slot owned. Their number counts in place of its total. */
static void add_devices(struct node *node, const struct ad *slot, size_t resource)
{
    struct span rest = span_of(ad_text(slot, node->resources->items[resource].assigned.text)), id;
    double count = 0;

    for (; span_next_word(&rest, LIST_SEPARATORS, &id); node->total.of[resource] = ++count)
        devices_add(node, resource, id);
}

struct node *node_create_like(const struct node_settings *settings, const struct ad *slot,
                              int64_t now, struct allot_err *err)
{
    const char *name = ad_string(slot, ATTR_NAME);
    const char *host = ad_string(slot, ATTR_MACHINE);
    struct slot_type slot_type = { .partitionable = ad_bool(slot, ATTR_PARTITIONABLE_SLOT, false) };
    struct machine machine = { .name = host != NULL ? host : name };
    struct node *node;

    if (name == NULL || ad_bool(slot, ATTR_DYNAMIC_SLOT, false)) {
        err_set(err, "only a static or partitionable slot with a Name describes a node");
        return NULL;
    }
    machine.attributes = lasting_attributes(slot);
    node = node_begin(settings, &machine, all_resource_names(settings, slot), now);
    ad_release(machine.attributes);
    if (node == NULL) {
        err_set(err, "%s has more than %d resources", name, RESOURCES_MAX);
        return NULL;
    }
    for (size_t i = 0; i < node->resources->count; i++)
        node->total.of[i] = total_of(node, slot, i);
    for (size_t i = STANDARD_RESOURCES; i < node->resources->count; i++)
        add_devices(node, slot, i);
    node_add_partition(node, xstrdup(name), (int)ad_int(slot, ATTR_SLOT_ID, 1), &slot_type,
                       &node->total);
    node_open(node);
    return node;
}
