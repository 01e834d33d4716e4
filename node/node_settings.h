/* node_settings.h - the node's knobs, parsed. Private to node/. */
#ifndef ALLOT_NODE_NODE_SETTINGS_H
#define ALLOT_NODE_NODE_SETTINGS_H

#include "node/hashed_attrs.h"
#include "node/node.h"
#include "node/slot_layout.h"

/* The attributes that knobs give to one type of slot: Start, Rank, Consumption* and so on. */
struct slot_policy {
    int type;
    const struct ad *defaults;
    const struct ad *site; /* from knobs that the site set */
};

/* One of the things that make up a named resource, such as a GPU. */
struct device_name {
    size_t resource;
    char *id;
};

/* Which devices the slots of a type may have: an expression on their properties, or an id. */
struct device_condition {
    int type;
    size_t resource;
    const struct expr *expr;
};

struct node_settings {
    struct ad_store *store;
    struct evaluator *evaluator;
    struct ad_key keys[KEY_COUNT];

    char *resource_names; /* MachineResources */
    struct resource_list *resources;
    struct amounts custom_amounts;
    VEC(struct device_name) devices;
    VEC(struct slot_type) slot_types;
    VEC(struct device_condition) device_conditions;
    char *layout_text; /* all the knobs behind those, for comparison */

    VEC(struct slot_policy) policies; /* the first is for slots of no type */
    strvec job_attributes;            /* copied from a job to its slot */
    bool needs_polling;               /* PREEMPT or IS_OWNER may come true */
    int64_t polling_interval;
    double low_memory_mb;
    double low_disk_kb;
    bool pins_jobs;

    int64_t lifetime; /* 0 for none */
    int64_t lifetime_drain;

    char *background_resource; /* NULL if there are no background jobs */
    VEC(double) core_ladder;   /* ascending */

    bool oversubscribes;
    double oversubscribe_fraction;
    int64_t oversubscribe_window;
};

const struct slot_policy *settings_policy(const struct node_settings *settings, int type);

/* Adds the policy for a type, once the resources are known. */
int slot_policy_load(struct node_settings *settings, const struct config *config, int type,
                     struct allot_err *err);

#endif
