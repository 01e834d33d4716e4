#include "negotiator/shares/job_needs.h"

#include "negotiator/shares/pool_usage.h"

enum {
    REQUEST_PREFIX_LEN = sizeof("Request") - 1
};

/* No machine comes near `most`. Such a request is a mistake, and must not inflate demand. */
static const struct {
    double otherwise;
    double most;
} request_bounds[STANDARD_RESOURCES] = {
    [RESOURCE_CPUS] = { 1, CORES_MAX },
    [RESOURCE_MEMORY] = { 0, 1e12 },
    [RESOURCE_DISK] = { 0, 1e15 },
};

void autocluster_blame(struct cycle *cycle, struct autocluster *autocluster, struct reason reason)
{
    reason.subject = cycle_keep_text(cycle, reason.subject);
    autocluster->reason = arena_copy(&cycle->decision->arena, &reason, sizeof(reason));
}

static void set_aside(struct cycle *cycle, struct autocluster *autocluster, enum reason_kind why,
                      const char *subject)
{
    if (autocluster->reason == NULL)
        autocluster_blame(cycle, autocluster, (struct reason){ .kind = why, .subject = subject });
}

static struct value job_value(struct cycle *cycle, const struct autocluster *autocluster,
                              struct ad_key key)
{
    return eval_key(cycle->ev, key, &(struct ad_view){ .ad = autocluster->sample->job }, NULL);
}

static void read_submitter(struct cycle *cycle, struct autocluster *autocluster, struct buf *name)
{
    const struct request *request = autocluster->sample;
    const char *given = request->submitter != NULL ? ad_string(request->submitter, "Name") : NULL;

    buf_truncate(name, 0);
    if (given == NULL && !job_submitter(name, request->job, cycle->policy->demand.domain)) {
        set_aside(cycle, autocluster, REASON_BAD_JOB,
                  "its AccountingGroup or Owner is missing or holds white space");
        return;
    }
    autocluster->submitter = usage_submitter(cycle->usage, given != NULL ? given : name->data);
    autocluster->submitter->has_jobs = true;
}

/* A request that gives no number may be waiting for the slot's attributes, unless it is plain. */
static const char *read_request(struct cycle *cycle, struct autocluster *autocluster,
                                size_t resource)
{
    struct ad_key key = cycle->keys[KEY_REQUEST_CPUS + resource];
    struct value value = job_value(cycle, autocluster, key);
    struct ad_attr attr;
    double amount = 0;

    autocluster->requests[resource] = request_bounds[resource].otherwise;
    if (!value_to_real(value, &amount)) {
        bool is_plain = ad_find(autocluster->sample->job, key, &attr) && attr.is_constant;

        return is_plain || value.type == VALUE_STRING ? "is not a number" : NULL;
    }
    if (amount < 0)
        return "is negative";
    if (amount == 0 && resource == RESOURCE_CPUS)
        return "is zero";
    if (!(amount <= request_bounds[resource].most))
        return "is beyond any machine";
    autocluster->requests[resource] = amount;
    return NULL;
}

static void read_requests(struct cycle *cycle, struct autocluster *autocluster)
{
    for (size_t resource = 0; resource < STANDARD_RESOURCES; resource++) {
        const char *fault = read_request(cycle, autocluster, resource);

        if (fault != NULL) {
            char *text = xasprintf("%s %s", cycle->keys[KEY_REQUEST_CPUS + resource].text, fault);

            set_aside(cycle, autocluster, REASON_BAD_JOB, text);
            free(text);
        }
    }
}

/* SLOT_WEIGHT for a slot that has just what the job asks for. */
static struct value weigh_requests(struct cycle *cycle, const struct autocluster *autocluster)
{
    const strvec *names = &cycle->policy->demand.weighed_requests;
    struct ad_binding *amounts = arena_alloc(cycle->scratch, names->count, sizeof(*amounts));
    struct ad_view slot = { .bindings = amounts };

    for (size_t i = 0; i < names->count; i++) {
        struct value amount = job_value(cycle, autocluster, ad_key(names->items[i]));

        if (value_is_number(amount))
            amounts[slot.count++] =
                (struct ad_binding){ ad_key(names->items[i] + REQUEST_PREFIX_LEN), amount };
    }
    return eval_term(cycle->ev, expr_term(cycle->policy->match->slot_weight), &slot, NULL);
}

static void read_weight(struct cycle *cycle, struct autocluster *autocluster)
{
    const struct policy *policy = cycle->policy;
    double weight = autocluster->requests[RESOURCE_CPUS];

    if (!policy->match->uses_weights)
        weight = 1;
    else if (policy->demand.job_weight != NULL)
        value_to_real(
            eval_expr(cycle->ev, policy->demand.job_weight, autocluster->sample->job, NULL),
            &weight);
    else if (policy->match->slot_weight != NULL)
        value_to_real(weigh_requests(cycle, autocluster), &weight);
    if (!(weight >= 0 && weight <= WEIGHT_MAX)) {
        set_aside(cycle, autocluster, REASON_BAD_JOB,
                  "its weight is negative or beyond any machine");
        return;
    }
    autocluster->weight = weight;
    autocluster->demand_weight = weight_exact(weight);
}

static void read_limits(struct cycle *cycle, struct autocluster *autocluster)
{
    struct ad_key key = cycle->keys[KEY_CONCURRENCY_LIMITS];
    struct ad_attr attr;

    if (!ad_find(autocluster->sample->job, key, &attr))
        return;

    struct value text = job_value(cycle, autocluster, key);

    if (text.type != VALUE_STRING) {
        autocluster->limits_need_slot = !attr.is_constant;
        return;
    }
    autocluster->limits = limits_parse(&cycle->usage->limits, text.string);
    if (autocluster->limits.count == 0)
        return;
    autocluster->limits_text = cycle_keep_text(cycle, text.string);
    autocluster->limits.items =
        arena_copy(cycle->scratch, autocluster->limits.items,
                   autocluster->limits.count * sizeof(*autocluster->limits.items));
}

static bool passes(struct cycle *cycle, const struct expr *constraint, const struct ad_view *ad)
{
    return constraint == NULL ||
           value_is_true(eval_term(cycle->ev, expr_term(constraint), ad, NULL));
}

static void apply_constraints(struct cycle *cycle, struct autocluster *autocluster)
{
    const struct demand_rules *rules = &cycle->policy->demand;
    struct ad_binding name = { cycle->keys[KEY_NAME], value_string(autocluster->submitter->name) };
    struct ad_view submitter = { autocluster->sample->submitter, &name, 1 };

    if (!passes(cycle, rules->submitter_constraint, &submitter))
        set_aside(cycle, autocluster, REASON_CONSTRAINT, "NEGOTIATOR_SUBMITTER_CONSTRAINT");
    if (!passes(cycle, rules->job_constraint, &(struct ad_view){ .ad = autocluster->sample->job }))
        set_aside(cycle, autocluster, REASON_CONSTRAINT, "NEGOTIATOR_JOB_CONSTRAINT");
}

static void apply_pauses(struct cycle *cycle, struct autocluster *autocluster)
{
    const struct group *group = &cycle->groups[autocluster->submitter->group_index];

    if (!group->paused)
        return;
    while (group->parent != NULL && group->parent->paused)
        group = group->parent;
    set_aside(cycle, autocluster, REASON_PAUSED, group->parent != NULL ? group->node->name : NULL);
}

struct autocluster *autocluster_read(struct cycle *cycle, const struct request *request,
                                     struct buf *name)
{
    struct autocluster *autocluster = arena_alloc(cycle->scratch, 1, sizeof(*autocluster));

    autocluster->sample = request;
    autocluster->too_heavy_at = -1;
    read_submitter(cycle, autocluster, name);
    if (autocluster->submitter == NULL)
        return autocluster;
    apply_constraints(cycle, autocluster);
    read_requests(cycle, autocluster);
    read_weight(cycle, autocluster);
    apply_pauses(cycle, autocluster);
    if (autocluster->reason != NULL)
        return autocluster;
    read_limits(cycle, autocluster);
    for (size_t i = 0; i < JOB_PRIORITY_COUNT; i++)
        value_to_int(job_value(cycle, autocluster, cycle->keys[KEY_PRE_JOB_PRIO_1 + i]),
                     &autocluster->priorities[i]);
    autocluster->ways = WAY_IDLE | (cycle->policy->match->considers_preemption ? WAY_EVICT : 0) |
                        (cycle->policy->reserves_room ? WAY_RESERVE : 0);
    return autocluster;
}
