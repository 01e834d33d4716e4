#include "negotiator/job_kind.h"

#include "negotiator/usage.h"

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

void job_kind_blame(struct cycle *cycle, struct job_kind *kind, struct reason reason)
{
    reason.subject = cycle_keep_text(cycle, reason.subject);
    kind->reason = arena_copy(&cycle->decision->memory, &reason, sizeof(reason));
}

static void set_aside(struct cycle *cycle, struct job_kind *kind, enum reason_kind why,
                      const char *subject)
{
    if (kind->reason == NULL)
        job_kind_blame(cycle, kind, (struct reason){ .kind = why, .subject = subject });
}

static struct value job_value(struct cycle *cycle, const struct job_kind *kind, struct ad_key key)
{
    return eval_key(cycle->ev, key, &(struct ad_view){ .ad = kind->sample->job }, NULL);
}

static void read_submitter(struct cycle *cycle, struct job_kind *kind, struct buf *name)
{
    const struct request *request = kind->sample;
    const char *given = request->submitter != NULL ? ad_string(request->submitter, "Name") : NULL;

    buf_truncate(name, 0);
    if (given == NULL && !job_submitter(name, request->job, cycle->policy->demand.domain)) {
        set_aside(cycle, kind, REASON_BAD_JOB,
                  "its AccountingGroup or Owner is missing or holds white space");
        return;
    }
    kind->submitter = usage_submitter(cycle->usage, given != NULL ? given : name->data);
    kind->submitter->has_jobs = true;
}

/* A request that gives no number may be waiting for the slot's attributes, unless it is plain. */
static const char *read_request(struct cycle *cycle, struct job_kind *kind, size_t resource)
{
    struct ad_key key = cycle->keys[ATTR_REQUEST_CPUS + resource];
    struct value value = job_value(cycle, kind, key);
    struct ad_attr attr;
    double amount = 0;

    kind->requests[resource] = request_bounds[resource].otherwise;
    if (!value_to_real(value, &amount)) {
        bool is_plain = ad_find(kind->sample->job, key, &attr) && attr.is_constant;

        return is_plain || value.type == VALUE_STRING ? "is not a number" : NULL;
    }
    if (amount < 0)
        return "is negative";
    if (amount == 0 && resource == RESOURCE_CPUS)
        return "is zero";
    if (!(amount <= request_bounds[resource].most))
        return "is beyond any machine";
    kind->requests[resource] = amount;
    return NULL;
}

static void read_requests(struct cycle *cycle, struct job_kind *kind)
{
    for (size_t resource = 0; resource < STANDARD_RESOURCES; resource++) {
        const char *fault = read_request(cycle, kind, resource);

        if (fault != NULL) {
            char *text = xasprintf("%s %s", cycle->keys[ATTR_REQUEST_CPUS + resource].text, fault);

            set_aside(cycle, kind, REASON_BAD_JOB, text);
            free(text);
        }
    }
}

/* SLOT_WEIGHT for a slot that has just what the job asks for. */
static struct value weigh_requests(struct cycle *cycle, const struct job_kind *kind)
{
    const strvec *names = &cycle->policy->demand.weighed_requests;
    struct ad_binding *amounts = arena_alloc(cycle->scratch, names->count, sizeof(*amounts));
    struct ad_view slot = { .bindings = amounts };

    for (size_t i = 0; i < names->count; i++) {
        struct value amount = job_value(cycle, kind, ad_key(names->items[i]));

        if (value_is_number(amount))
            amounts[slot.count++] =
                (struct ad_binding){ ad_key(names->items[i] + REQUEST_PREFIX_LEN), amount };
    }
    return eval_term(cycle->ev, expr_term(cycle->policy->market->slot_weight), &slot, NULL);
}

static void read_weight(struct cycle *cycle, struct job_kind *kind)
{
    const struct policy *policy = cycle->policy;
    double weight = kind->requests[RESOURCE_CPUS];

    if (!policy->market->uses_weights)
        weight = 1;
    else if (policy->demand.job_weight != NULL)
        value_to_real(eval_expr(cycle->ev, policy->demand.job_weight, kind->sample->job, NULL),
                      &weight);
    else if (policy->market->slot_weight != NULL)
        value_to_real(weigh_requests(cycle, kind), &weight);
    if (!(weight >= 0 && weight <= WEIGHT_MAX)) {
        set_aside(cycle, kind, REASON_BAD_JOB, "its weight is negative or beyond any machine");
        return;
    }
    kind->weight = weight;
    kind->demand_weight = weight_exact(weight);
}

static void read_limits(struct cycle *cycle, struct job_kind *kind)
{
    struct ad_key key = cycle->keys[ATTR_CONCURRENCY_LIMITS];
    struct ad_attr attr;

    if (!ad_find(kind->sample->job, key, &attr))
        return;

    struct value text = job_value(cycle, kind, key);

    if (text.type != VALUE_STRING) {
        kind->limits_need_slot = !attr.is_constant;
        return;
    }
    kind->limits = limits_parse(&cycle->usage->limits, text.string);
    if (kind->limits.count == 0)
        return;
    kind->limits_text = cycle_keep_text(cycle, text.string);
    kind->limits.items = arena_copy(cycle->scratch, kind->limits.items,
                                    kind->limits.count * sizeof(*kind->limits.items));
}

static bool passes(struct cycle *cycle, const struct expr *constraint, const struct ad_view *ad)
{
    return constraint == NULL ||
           value_is_true(eval_term(cycle->ev, expr_term(constraint), ad, NULL));
}

static void apply_constraints(struct cycle *cycle, struct job_kind *kind)
{
    const struct demand_rules *rules = &cycle->policy->demand;
    struct ad_binding name = { cycle->keys[ATTR_NAME], value_string(kind->submitter->name) };
    struct ad_view submitter = { kind->sample->submitter, &name, 1 };

    if (!passes(cycle, rules->submitter_constraint, &submitter))
        set_aside(cycle, kind, REASON_CONSTRAINT, "NEGOTIATOR_SUBMITTER_CONSTRAINT");
    if (!passes(cycle, rules->job_constraint, &(struct ad_view){ .ad = kind->sample->job }))
        set_aside(cycle, kind, REASON_CONSTRAINT, "NEGOTIATOR_JOB_CONSTRAINT");
}

static void apply_pauses(struct cycle *cycle, struct job_kind *kind)
{
    const struct group *group = &cycle->groups[kind->submitter->group_index];

    if (!group->paused)
        return;
    while (group->parent != NULL && group->parent->paused)
        group = group->parent;
    set_aside(cycle, kind, REASON_PAUSED, group->parent != NULL ? group->node->name : NULL);
}

struct job_kind *job_kind_read(struct cycle *cycle, const struct request *request, struct buf *name)
{
    struct job_kind *kind = arena_alloc(cycle->scratch, 1, sizeof(*kind));

    kind->sample = request;
    kind->too_heavy_at = -1;
    read_submitter(cycle, kind, name);
    if (kind->submitter == NULL)
        return kind;
    apply_constraints(cycle, kind);
    read_requests(cycle, kind);
    read_weight(cycle, kind);
    apply_pauses(cycle, kind);
    if (kind->reason != NULL)
        return kind;
    read_limits(cycle, kind);
    for (size_t i = 0; i < JOB_PRIORITY_COUNT; i++)
        value_to_int(job_value(cycle, kind, cycle->keys[ATTR_PRE_JOB_PRIO_1 + i]),
                     &kind->priorities[i]);
    kind->ways = WAY_IDLE | (cycle->policy->market->considers_preemption ? WAY_EVICT : 0) |
                 (cycle->policy->holds_room ? WAY_HOLD : 0);
    return kind;
}
