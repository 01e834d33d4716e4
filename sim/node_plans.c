#include "sim/node_plans.h"

#include <sys/param.h>

#include "classad/adfile.h"
#include "pool/ad_type_names.h"
#include "pool/attr_names.h"

#define POOL_CORES_MAX 1e7

/* Applies the type's knobs to `plan`, and gives its NODE_LIFETIME. A dump has no type. */
static int add_settings(struct node_plans *plans, const struct scenario *scenario, const char *type,
                        struct node_plan *plan, struct ad_store *store, int64_t *lifetime,
                        struct allot_err *err)
{
    struct config *config =
        scenario_node_config(scenario, type, plan->machine.cpus, plan->machine.memory_mb, err);
    struct node_settings *settings = NULL;

    if (config != NULL && (type == NULL || machine_apply_knobs(&plan->machine, config, err) == 0))
        settings = node_settings_create(config, store, err);
    if (settings != NULL) {
        vec_push(&plans->settings, settings);
        plan->settings = settings;
        plan->claim_worklife = config_string(config, KNOB_CLAIM_WORKLIFE) != NULL
                                   ? config_int(config, KNOB_CLAIM_WORKLIFE)
                                   : -1;
        plans->has_gpus |= config_string(config, "MACHINE_RESOURCE_" ATTR_GPUS) != NULL;
        *lifetime = config_int(config, KNOB_NODE_LIFETIME);
    }
    config_destroy(config);
    return settings != NULL ? 0 : -1;
}

static void add_plan(struct node_plans *plans, struct node_plan plan)
{
    vec_push(&plans->each, plan);
    plans->cores += plan.machine.cpus;
    plans->last_join = MAX(plans->last_join, plan.joins_at);
}

static int load_type(struct node_plans *plans, const struct scenario *scenario,
                     struct knob_reader *knobs, struct ad_store *store)
{
    int64_t count = (int64_t)reader_real(knobs, KNOB_SIM_NODES_COUNT), lifetime = 0;
    double cpus = reader_real(knobs, KNOB_SIM_NODES_CPUS);
    struct node_plan plan = {
        .machine = { .cpus = cpus,
                     .memory_mb = cpus * reader_real(knobs, KNOB_SIM_NODES_MEMORY_PER_CPU),
                     .disk_kb = cpus * reader_real(knobs, KNOB_SIM_NODES_DISK_PER_CPU) },
        .joins_at = reader_time(knobs, KNOB_SIM_NODES_FROM),
        .leaves_at = reader_time(knobs, KNOB_SIM_NODES_UNTIL),
    };

    if (plan.leaves_at <= plan.joins_at)
        reader_fail(knobs, KNOB_SIM_NODES_UNTIL, "must be later than the nodes join");
    if (plans->cores + cpus * (double)count > POOL_CORES_MAX)
        reader_fail(knobs, KNOB_SIM_NODES_COUNT,
                    "takes the pool past the limit of 10 million cores");
    if (!knobs->failed)
        add_settings(plans, scenario, knobs->member, &plan, store, &lifetime, knobs->err);
    for (int64_t i = 0; plan.settings != NULL && !knobs->failed && i < count; i++) {
        struct ad_builder *attributes = ad_begin(store);

        ad_set_string(attributes, ATTR_NODE_TYPE, knobs->member);
        ad_set_int(attributes, ATTR_NODE_INDEX, i);
        reader_attributes(knobs, KNOB_SIM_NODES_ATTRIBUTES, store, attributes);
        plan.machine.name = xasprintf("%s%lld", knobs->member, (long long)i + 1);
        plan.machine.attributes = ad_finish(attributes);
        plan.first_age = lifetime * i / count;
        add_plan(plans, plan);
    }
    return plan.settings == NULL || knobs->failed ? -1 : 0;
}

struct pool_dump_reader {
    struct node_plans *plans;
    struct node_plan like; /* all but the machine */
};

static int add_dumped_slot(void *context, const struct ad *slot, struct allot_err *err)
{
    const struct pool_dump_reader *reader = context;
    const char *type = ad_string(slot, ATTR_MY_TYPE), *name = ad_string(slot, ATTR_NAME);
    struct node_plan plan = reader->like;
    int64_t seen_at = ad_int(slot, ATTR_MY_CURRENT_TIME, ad_int(slot, ATTR_LAST_HEARD_FROM, 0));

    if ((type != NULL && strcasecmp(type, ADTYPE_SLOT) != 0) ||
        ad_bool(slot, ATTR_DYNAMIC_SLOT, false))
        return 0;
    if (name == NULL)
        return err_set(err, "the slot has no Name");
    if (seen_at > reader->plans->dumped_at && seen_at <= UINT32_MAX)
        reader->plans->dumped_at = seen_at;
    plan.machine = (struct machine){
        .name = xstrdup(name),
        .cpus = ad_real(slot, ATTR_TOTAL_SLOT_CPUS, ad_real(slot, ATTR_CPUS, 0)),
        .memory_mb = ad_real(slot, ATTR_TOTAL_SLOT_MEMORY, ad_real(slot, ATTR_MEMORY, 0)),
        .disk_kb = ad_real(slot, ATTR_TOTAL_SLOT_DISK, ad_real(slot, ATTR_DISK, 0)),
        .attributes = ad_keep(slot),
    };
    reader->plans->has_gpus |= ad_real(slot, ATTR_TOTAL_SLOT_GPUS, ad_real(slot, ATTR_GPUS, 0)) > 0;
    add_plan(reader->plans, plan);
    return 0;
}

static int load_dump(struct node_plans *plans, const struct scenario *scenario, const char *file,
                     struct ad_store *store, struct allot_err *err)
{
    struct pool_dump_reader reader = {
        plans,
        { .machine = { .cpus = 1, .memory_mb = 1 }, .from_dump = true, .leaves_at = UNSET_TIME },
    };
    char *path = scenario_resolve(scenario, file);
    int64_t lifetime;
    int rc = add_settings(plans, scenario, NULL, &reader.like, store, &lifetime, err);

    if (rc == 0)
        rc = ad_file_read(store, path, FORM_AUTO, add_dumped_slot, &reader, err);
    free(path);
    return rc;
}

int node_plans_load(struct node_plans *plans, const struct scenario *scenario,
                    const struct config *config, struct ad_store *store, struct allot_err *err)
{
    const char *dump = config_string(config, KNOB_SIM_POOL_ADS);
    strvec types = config_list(config, KNOB_SIM_NODE_TYPES);
    int rc = dump != NULL ? load_dump(plans, scenario, dump, store, err) : 0;

    for (size_t i = 0; rc == 0 && i < types.count; i++) {
        struct knob_reader knobs = { config, types.items[i], .err = err };

        rc = load_type(plans, scenario, &knobs, store);
    }
    strvec_free(&types);
    if (rc == 0 && plans->cores <= 0)
        return err_set(err, "%s: the pool has no cores; set SIM_NODE_TYPES or SIM_POOL_ADS",
                       scenario->path);
    return rc;
}

void node_plans_free(struct node_plans *plans)
{
    vec_foreach (plan, &plans->each) {
        free((char *)plan->machine.name);
        ad_release(plan->machine.attributes);
    }
    vec_foreach (settings, &plans->settings)
        node_settings_destroy(*settings);
    vec_free(&plans->each);
    vec_free(&plans->settings);
}

bool node_plans_have_room(const struct node_plans *plans, const double size[STANDARD_RESOURCES])
{
    vec_foreach (plan, &plans->each) {
        if (size[RESOURCE_CPUS] <= plan->machine.cpus &&
            size[RESOURCE_MEMORY] <= plan->machine.memory_mb &&
            size[RESOURCE_DISK] <= plan->machine.disk_kb)
            return true;
    }
    return false;
}

struct node *node_plan_build(const struct node_plan *plan, int64_t now, struct allot_err *err)
{
    if (plan->from_dump)
        return node_create_like(plan->settings, plan->machine.attributes, now, err);
    return node_create(plan->settings, &plan->machine, now, err);
}
