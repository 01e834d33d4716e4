#include "negotiator/shares/job_needs.h"

#include "negotiator/shares/pool_usage.h"
#include "pool/attr_names.h"

enum {
    REQUEST_PREFIX_LEN = sizeof("Request") - 1
};

#define REQUEST_FAULTS(name)                                                                       \
    name " is not a number", name " is negative", name " is beyond any machine"

/* No machine comes near `most`. Such a request is a mistake, and must not inflate demand. */
static const struct {
    double otherwise;
    double most;
    const char *no_number, *negative, *huge;
} request_bounds[STANDARD_RESOURCES] = {
    [RESOURCE_CPUS] = { 1, CORES_MAX, REQUEST_FAULTS(ATTR_REQUEST_CPUS) },
    [RESOURCE_MEMORY] = { 0, 1e12, REQUEST_FAULTS(ATTR_REQUEST_MEMORY) },
    [RESOURCE_DISK] = { 0, 1e15, REQUEST_FAULTS(ATTR_REQUEST_DISK) },
};

struct needs_reader {
    struct cycle *cycle;
    const struct request *request;
    struct ad_view job;
    struct job_needs needs;
};

/* `subject` is static text. The first cause stands. */
static void set_aside(struct job_needs *needs, enum reason_kind why, const char *subject)
{
    if (needs->aside_subject == NULL) {
        needs->aside_for = why;
        needs->aside_subject = subject;
    }
}

static struct value job_value(const struct needs_reader *reader, struct ad_key key)
{
    return eval_key(reader->cycle->ev, key, &reader->job, NULL);
}

static void read_submitter(struct needs_reader *reader)
{
    const struct request *request = reader->request;
    const char *given =
        request->submitter != NULL ? ad_string(request->submitter, ATTR_NAME) : NULL;
    struct buf name = { 0 };

    if (given != NULL || job_submitter(&name, request->job, reader->cycle->rules->demand.domain))
        reader->needs.submitter =
            usage_keep_submitter(reader->cycle->usage, given != NULL ? given : name.data);
    else
        set_aside(&reader->needs, REASON_BAD_JOB,
                  "its AccountingGroup or Owner is missing or holds white space");
    buf_free(&name);
}

/* A request that gives no number may be waiting for the slot's attributes, unless it is plain. */
static const char *read_request(struct needs_reader *reader, size_t resource)
{
    struct ad_key key = reader->cycle->keys[KEY_REQUEST_CPUS + resource];
    struct value value = job_value(reader, key);
    struct ad_attr attr;
    double amount = 0;

    reader->needs.requests[resource] = request_bounds[resource].otherwise;
    if (!value_to_real(value, &amount)) {
        bool is_plain = ad_find(reader->request->job, key, &attr) && attr.is_constant;

        return is_plain || value.type == VALUE_STRING ? request_bounds[resource].no_number : NULL;
    }
    if (amount < 0)
        return request_bounds[resource].negative;
    if (amount == 0 && resource == RESOURCE_CPUS)
        return "RequestCpus is zero";
    if (!(amount <= request_bounds[resource].most))
        return request_bounds[resource].huge;
    reader->needs.requests[resource] = amount;
    return NULL;
}

static void read_requests(struct needs_reader *reader)
{
    for (size_t resource = 0; resource < STANDARD_RESOURCES; resource++) {
        const char *fault = read_request(reader, resource);

        if (fault != NULL)
            set_aside(&reader->needs, REASON_BAD_JOB, fault);
    }
}

/* SLOT_WEIGHT for a slot that has just what the job asks for. */
static struct value weigh_requests(const struct needs_reader *reader)
{
    const struct cycle *cycle = reader->cycle;
    const strvec *names = &cycle->rules->demand.weighed_requests;
    struct ad_binding *amounts = arena_alloc(cycle->scratch, names->count, sizeof(*amounts));
    struct ad_view slot = { .bindings = amounts };

    for (size_t i = 0; i < names->count; i++) {
        struct value amount = job_value(reader, ad_key(names->items[i]));

        if (value_is_number(amount))
            amounts[slot.count++] =
                (struct ad_binding){ ad_key(names->items[i] + REQUEST_PREFIX_LEN), amount };
    }
    return eval_term(cycle->ev, expr_term(cycle->rules->match->slot_weight), &slot, NULL);
}

static void read_weight(struct needs_reader *reader)
{
    const struct share_rules *rules = reader->cycle->rules;
    double weight = reader->needs.requests[RESOURCE_CPUS];

    if (!rules->match->uses_weights)
        weight = 1;
    else if (rules->demand.job_weight != NULL)
        value_to_real(
            eval_term(reader->cycle->ev, expr_term(rules->demand.job_weight), &reader->job, NULL),
            &weight);
    else if (rules->match->slot_weight != NULL)
        value_to_real(weigh_requests(reader), &weight);
    if (weight >= 0 && weight <= WEIGHT_MAX)
        reader->needs.weight = weight;
    else
        set_aside(&reader->needs, REASON_BAD_JOB, "its weight is negative or beyond any machine");
}

static void read_limits(struct needs_reader *reader)
{
    struct ad_key key = reader->cycle->keys[KEY_CONCURRENCY_LIMITS];
    struct job_needs *needs = &reader->needs;
    struct ad_attr attr;

    if (!ad_find(reader->request->job, key, &attr))
        return;

    struct value text = job_value(reader, key);

    if (text.type != VALUE_STRING) {
        needs->limits_need_slot = !attr.is_constant;
        return;
    }
    needs->limits = limits_keep(limits_parse(&reader->cycle->usage->limits, text.string));
    if (needs->limits.count > 0)
        needs->limits_text = xstrdup(text.string);
}

static bool passes(struct cycle *cycle, const struct expr *constraint, const struct ad_view *ad)
{
    return constraint == NULL ||
           value_is_true(eval_term(cycle->ev, expr_term(constraint), ad, NULL));
}

static void apply_constraints(struct needs_reader *reader)
{
    struct cycle *cycle = reader->cycle;
    const struct demand_rules *rules = &cycle->rules->demand;
    struct ad_binding name = { cycle->keys[KEY_NAME], value_string(reader->needs.submitter->name) };
    struct ad_view submitter = { reader->request->submitter, &name, 1, NULL };

    if (!passes(cycle, rules->submitter_constraint, &submitter))
        set_aside(&reader->needs, REASON_CONSTRAINT, KNOB_NEGOTIATOR_SUBMITTER_CONSTRAINT);
    if (reader->request->submitter != NULL &&
        ad_bool(reader->request->submitter, ATTR_SKIP_MATCHMAKING, false))
        set_aside(&reader->needs, REASON_CONSTRAINT, ATTR_SKIP_MATCHMAKING " in its Submitter ad");
    if (!passes(cycle, rules->job_constraint, &reader->job))
        set_aside(&reader->needs, REASON_CONSTRAINT, KNOB_NEGOTIATOR_JOB_CONSTRAINT);
}

static void read_all(struct needs_reader *reader)
{
    read_submitter(reader);
    if (reader->needs.submitter == NULL)
        return;
    reader->needs.work = work_account_keep(reader->cycle->work, reader->request->job);
    reader->job =
        (struct ad_view){ .ad = reader->request->job, .account = &reader->needs.work->eval };
    apply_constraints(reader);
    read_requests(reader);
    read_weight(reader);
    if (reader->needs.aside_subject != NULL)
        return;
    read_limits(reader);
    value_to_amount(job_value(reader, reader->cycle->keys[KEY_MAX_RUNTIME]),
                    &reader->needs.stated_s);
    for (size_t i = 0; i < JOB_PRIORITY_COUNT; i++)
        value_to_int(job_value(reader, reader->cycle->keys[KEY_PRE_JOB_PRIO_1 + i]),
                     &reader->needs.priorities[i]);
}

struct job_needs job_needs_read(struct cycle *cycle, const struct request *request)
{
    struct needs_reader reader = { .cycle = cycle, .request = request };
    uint64_t job_number = (uint64_t)request->first.cluster << 32 | (uint32_t)request->first.proc;

    evaluator_set_seed(cycle->ev, cycle->input->seed ^ job_number);
    evaluator_watch(cycle->ev, NULL, NULL);
    read_all(&reader);
    reader.needs.varies = (evaluator_reads(cycle->ev) & (READS_CLOCK | READS_RANDOM)) != 0;
    if (reader.needs.work != NULL && work_account_is_overdrawn(reader.needs.work)) {
        reader.needs.varies = true;
        reader.needs.aside_for = REASON_COSTLY;
        reader.needs.aside_subject = reader.needs.work->user;
    }
    reader.needs.queue_rank = cycle->rules->demand.orders_across_queues ? 0 : request->queue;
    return reader.needs;
}

void job_needs_free(struct job_needs *needs)
{
    if (needs->submitter != NULL)
        usage_release_submitter(needs->submitter);
    work_account_release(needs->work);
    limits_release(needs->limits);
    free(needs->limits_text);
}

struct job_profile job_needs_profile(const struct job_needs *needs)
{
    return (struct job_profile){ needs->submitter->name, needs->requests[RESOURCE_CPUS],
                                 needs->requests[RESOURCE_MEMORY], needs->stated_s };
}
