#include "node/node_settings.h"

#include <stdio.h>
#include <strings.h>

#include "base/buf.h"

enum {
    SLOT_TYPES_MAX = 99,
    KNOB_NAME_MAX = 64,
};

static const char RESOURCE_PREFIX[] = "MACHINE_RESOURCE_";

/* The name of the resource that a knob declares, or NULL. */
static const char *declared_resource(const struct config *config, const char *knob)
{
    const char *name;

    if (!text_starts_folded(knob, RESOURCE_PREFIX) || config_string(config, knob) == NULL)
        return NULL;
    name = knob + strlen(RESOURCE_PREFIX);
    return strcasecmp(name, "NAMES") == 0 || text_starts_folded(name, "INVENTORY_") ? NULL : name;
}

/* A number counts the resource, and anything else names its parts. */
static int load_amount(struct node_settings *settings, const struct config *config,
                       const char *knob, size_t resource, struct allot_err *err)
{
    const char *value = config_string(config, knob);
    double *amount = &settings->custom_amounts.of[resource];
    struct span id;

    if (text_to_real(value, amount))
        return *amount >= 0 ? 0 : config_fail(config, knob, err, "must not be negative");
    *amount = 0;
    for (struct span rest = span_of(value); span_next_word(&rest, LIST_SEPARATORS "\"", &id);) {
        vec_push(&settings->devices, (struct device_name){ resource, span_dup(id) });
        ++*amount;
    }
    return 0;
}

static int load_resources(struct node_settings *settings, const struct config *config,
                          struct buf *layout, struct allot_err *err)
{
    const char *only = config_string(config, KNOB_MACHINE_RESOURCE_NAMES);
    strvec knobs = config_names(config);
    struct buf names = { 0 };
    size_t count = STANDARD_RESOURCES;
    int rc = 0;

    buf_puts(&names, "Cpus Memory Disk");
    vec_foreach (knob, &knobs) {
        const char *name = declared_resource(config, *knob);

        if (rc < 0 || name == NULL || (only != NULL && !list_has_word(only, name)))
            continue;
        if (!ad_name_is_plain(span_of(name)) || list_has_word("Cpus Memory Disk Swap", name))
            rc = config_fail(config, *knob, err, "\"%s\" cannot name a custom resource", name);
        else if (count == RESOURCES_MAX)
            rc = config_fail(config, *knob, err, "a node has at most %d custom resources",
                             RESOURCES_MAX - STANDARD_RESOURCES);
        else
            rc = load_amount(settings, config, *knob, count++, err);
        buf_printf(&names, " %s", name);
        buf_printf(layout, "%s=%s\n", name, config_string(config, *knob));
    }
    strvec_free(&knobs);
    settings->resource_names = buf_take(&names);
    settings->resources = resource_list_parse(settings->resource_names);
    return rc;
}

/* Takes the conditions out of the shares, which must not outlive the config with them. */
static int load_conditions(struct node_settings *settings, struct slot_type *slot_type,
                           struct allot_err *err)
{
    for (size_t i = STANDARD_RESOURCES; i < settings->resources->count; i++) {
        struct span *text = &slot_type->shares[i].condition;
        struct device_condition condition = { slot_type->number, .resource = i };

        if (text->len == 0)
            continue;
        condition.expr = expr_parse(settings->store, *text, SYNTAX_OLD, err);
        if (condition.expr == NULL)
            return -1;
        vec_push(&settings->device_conditions, condition);
        *text = (struct span){ 0 };
    }
    return 0;
}

static int load_slot_type(struct node_settings *settings, const struct config *config, int type,
                          struct buf *layout, struct allot_err *err)
{
    struct slot_type slot_type = { .number = type };
    char knob[KNOB_NAME_MAX];
    struct allot_err cause;
    const char *shares;

    snprintf(knob, sizeof(knob), "NUM_SLOTS_TYPE_%d", type);
    slot_type.count = (size_t)config_int(config, knob);
    if (slot_type.count == 0)
        return 0;
    snprintf(knob, sizeof(knob), "SLOT_TYPE_%d_PARTITIONABLE", type);
    slot_type.partitionable = config_bool(config, knob);
    snprintf(knob, sizeof(knob), "SLOT_TYPE_%d", type);
    shares = config_string(config, knob) != NULL ? config_string(config, knob) : "auto";
    if (layout_parse_shares(shares, settings->resources, slot_type.shares, &cause) < 0 ||
        load_conditions(settings, &slot_type, &cause) < 0)
        return config_fail(config, knob, err, "%s", cause.text);
    vec_push(&settings->slot_types, slot_type);
    buf_printf(layout, "%d %zu %d %s\n", type, slot_type.count, slot_type.partitionable, shares);
    return slot_policy_load(settings, config, type, err);
}

static int load_slots(struct node_settings *settings, const struct config *config,
                      struct buf *layout, struct allot_err *err)
{
    size_t static_count = (size_t)config_int(config, KNOB_NUM_SLOTS);

    if (slot_policy_load(settings, config, 0, err) < 0)
        return -1;
    for (int type = 1; type <= SLOT_TYPES_MAX; type++) {
        if (load_slot_type(settings, config, type, layout, err) < 0)
            return -1;
    }
    if (settings->slot_types.count == 0) {
        vec_push(&settings->slot_types, (struct slot_type){
                                            .count = static_count > 0 ? static_count : 1,
                                            .partitionable = static_count == 0,
                                        });
        buf_printf(layout, "%zu\n", static_count);
    }
    return 0;
}

static int load_background(struct node_settings *settings, const struct config *config,
                           struct allot_err *err)
{
    const char *resource = config_string(config, KNOB_BACKGROUND_JOB_RESOURCE);
    strvec rungs = config_list(config, KNOB_BACKGROUND_CORE_LADDER);
    double below = 0;
    int rc = 0;

    vec_foreach (rung, &rungs) {
        double cores = 0;

        if (!text_to_real(*rung, &cores) || cores <= below)
            rc = config_fail(config, KNOB_BACKGROUND_CORE_LADDER, err,
                             "must be positive numbers in rising order, and has \"%s\"", *rung);
        vec_push(&settings->core_ladder, cores);
        below = cores;
    }
    strvec_free(&rungs);
    if (rc < 0 || resource == NULL)
        return rc;
    settings->background_resource = xstrdup(resource);
    for (size_t i = STANDARD_RESOURCES; i < settings->resources->count; i++) {
        if (strcasecmp(resource, settings->resources->items[i].name.text) == 0)
            return 0;
    }
    return config_fail(config, KNOB_BACKGROUND_JOB_RESOURCE, err, "%s%s is not set",
                       RESOURCE_PREFIX, resource);
}

static void load_plain_knobs(struct node_settings *settings, const struct config *config)
{
    settings->job_attributes = config_list(config, KNOB_STARTD_JOB_ATTRS);
    settings->polling_interval = config_int(config, KNOB_POLLING_INTERVAL);
    settings->low_memory_mb = (double)config_int(config, KNOB_NODE_LOW_MEMORY);
    settings->low_disk_kb = (double)config_int(config, KNOB_NODE_LOW_DISK);
    settings->pins_jobs = config_bool(config, KNOB_ASSIGN_CPU_AFFINITY);
    settings->lifetime = config_int(config, KNOB_NODE_LIFETIME);
    settings->lifetime_drain = config_int(config, KNOB_NODE_LIFETIME_DRAIN);
    settings->oversubscribes = config_bool(config, KNOB_OVERSUBSCRIBE);
    settings->oversubscribe_fraction = config_real(config, KNOB_OVERSUBSCRIBE_MAX_FRACTION);
    settings->oversubscribe_window = config_int(config, KNOB_OVERSUBSCRIBE_WINDOW);
}

struct node_settings *node_settings_create(const struct config *config, struct ad_store *store,
                                           struct allot_err *err)
{
    struct node_settings *settings = xcalloc(1, sizeof(*settings));
    struct buf layout = { 0 };
    bool valid;

    settings->store = store;
    settings->evaluator = evaluator_create();
    attrs_hash(settings->keys);
    load_plain_knobs(settings, config);
    valid = load_resources(settings, config, &layout, err) == 0 &&
            load_background(settings, config, err) == 0 &&
            load_slots(settings, config, &layout, err) == 0;
    settings->layout_text = buf_take(&layout);
    if (valid)
        return settings;
    node_settings_destroy(settings);
    return NULL;
}

void node_settings_destroy(struct node_settings *settings)
{
    if (settings == NULL)
        return;
    vec_foreach (policy, &settings->policies) {
        ad_release(policy->defaults);
        ad_release(policy->site);
    }
    vec_foreach (device, &settings->devices)
        free(device->id);
    vec_foreach (condition, &settings->device_conditions)
        expr_release(condition->expr);
    vec_free(&settings->device_conditions);
    vec_free(&settings->policies);
    vec_free(&settings->devices);
    vec_free(&settings->slot_types);
    vec_free(&settings->core_ladder);
    strvec_free(&settings->job_attributes);
    resource_list_destroy(settings->resources);
    evaluator_destroy(settings->evaluator);
    free(settings->resource_names);
    free(settings->layout_text);
    free(settings->background_resource);
    free(settings);
}

bool node_settings_same_layout(const struct node_settings *a, const struct node_settings *b)
{
    return strcmp(a->layout_text, b->layout_text) == 0;
}

const struct slot_policy *settings_policy(const struct node_settings *settings, int type)
{
    vec_foreach (policy, &settings->policies) {
        if (policy->type == type)
            return policy;
    }
    return settings->policies.items;
}
