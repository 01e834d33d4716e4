#include <math.h>
#include <strings.h>

#include "config/daemon_list.h"
#include "negotiator/shares/share_rules.h"

enum {
    SECONDS_PER_HOUR = 3600
};

/* In the order of the choices of GROUP_SORT_METHOD. */
enum sort_method {
    SORT_AUTO,
    SORT_TREE,
    SORT_FLAT,
};

static char *copy_knob(const struct config *config, const char *knob)
{
    const char *text = config_string(config, knob);

    return text != NULL ? xstrdup(text) : NULL;
}

static void note_attribute(void *names, enum term_side side, const struct ad_name *name)
{
    (void)side;
    vec_push((strvec *)names, xstrdup(name->spelling));
}

static void note_request(void *names, enum term_side side, const struct ad_name *name)
{
    (void)side;
    vec_push((strvec *)names, xasprintf("Request%s", name->spelling));
}

static void note_reads(const struct expr *expr, term_visitor *note, strvec *names)
{
    if (expr != NULL)
        term_reads(expr_term(expr), note, names);
}

static void load_demand(struct policy *policy, const struct config *config, struct ad_store *store)
{
    const char *domain = config_string(config, "UID_DOMAIN");
    struct demand_rules *rules = &policy->demand;

    *rules = (struct demand_rules){
        .job_constraint = config_expr(config, "NEGOTIATOR_JOB_CONSTRAINT", store),
        .submitter_constraint = config_expr(config, "NEGOTIATOR_SUBMITTER_CONSTRAINT", store),
        .job_weight = config_expr(config, "SCHEDD_SLOT_WEIGHT", store),
        .domain = xstrdup(domain != NULL ? domain : ""),
        .is_weighted = config_bool(config, "NEGOTIATOR_USE_WEIGHTED_DEMAND"),
        .orders_across_queues = config_bool(config, "USE_GLOBAL_JOB_PRIOS"),
    };
    note_reads(policy->match->slot_weight, note_request, &rules->weighed_requests);
    note_reads(policy->match->slot_weight, note_request, &policy->job_attributes);
    note_reads(rules->job_constraint, note_attribute, &policy->job_attributes);
    note_reads(rules->job_weight, note_attribute, &policy->job_attributes);
}

static struct group_rules load_groups(const struct config *config, struct ad_store *store)
{
    const struct expr *sort_key = config_is_set(config, "GROUP_SORT_EXPR")
                                      ? config_expr(config, "GROUP_SORT_EXPR", store)
                                      : NULL;
    size_t method = config_choice(config, "GROUP_SORT_METHOD");

    return (struct group_rules){
        .sort_key = sort_key,
        .sorts_flat = method == SORT_FLAT || (method == SORT_AUTO && sort_key != NULL),
        .allows_oversubscription = config_bool(config, "NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION"),
        .is_strict = config_bool(config, "NEGOTIATOR_STRICT_ENFORCE_QUOTA"),
        .rounds_are_final = config_is_set(config, "GROUP_QUOTA_MAX_ALLOCATION_ROUNDS"),
        .rounds = config_int(config, "GROUP_QUOTA_MAX_ALLOCATION_ROUNDS"),
        .round_robin_rate = fmax(1, config_real(config, "GROUP_QUOTA_ROUND_ROBIN_RATE")),
    };
}

static double optional_maximum(const struct config *config, const char *knob)
{
    int64_t maximum = config_int(config, knob);

    return maximum < 0 ? INFINITY : (double)maximum;
}

static struct defrag_rules load_defrag(const struct config *config, struct ad_store *store)
{
    static const enum drain_speed speeds[] = { DRAIN_SPEED_GRACEFUL, DRAIN_SPEED_QUICK,
                                               DRAIN_SPEED_FAST };
    int64_t interval_s = config_int(config, "DEFRAG_INTERVAL");
    const char *start = config_string(config, "DEFRAG_DRAINING_START_EXPR");

    return (struct defrag_rules){
        .drains_per_poll = config_real(config, "DEFRAG_DRAINING_MACHINES_PER_HOUR") *
                           (double)interval_s / SECONDS_PER_HOUR,
        .interval_s = interval_s,
        .max_draining = optional_maximum(config, "DEFRAG_MAX_CONCURRENT_DRAINING"),
        .max_whole = optional_maximum(config, "DEFRAG_MAX_WHOLE_MACHINES"),
        .is_whole = config_expr(config, "DEFRAG_WHOLE_MACHINE_EXPR", store),
        .cancels = config_expr(config, "DEFRAG_CANCEL_REQUIREMENTS", store),
        .requirements = config_expr(config, "DEFRAG_REQUIREMENTS", store),
        .rank = config_expr(config, "DEFRAG_RANK", store),
        .start = xstrdup(start != NULL ? start : "false"),
        .speed = speeds[config_choice(config, "DEFRAG_DRAINING_SCHEDULE")],
    };
}

struct policy *policy_create(const struct config *config, struct ad_store *store,
                             struct allot_err *err)
{
    struct policy *policy = xmalloc(sizeof(*policy));
    struct allot_err warning;

    *policy = (struct policy){
        .match = match_rules_load(config, store),
        .factors = { .ordinary = config_real(config, "DEFAULT_PRIO_FACTOR"),
                     .nice = config_real(config, "NICE_USER_PRIO_FACTOR"),
                     .remote = config_real(config, "REMOTE_PRIO_FACTOR"),
                     .local_domain = copy_knob(config, "ACCOUNTANT_LOCAL_DOMAIN") },
        .groups = load_groups(config, store),
        .pledges = { .window_s = (double)config_int(config, "PLEDGE_WINDOW"),
                     .bound = config_real(config, "PLEDGE_REPAYMENT_BOUND") },
        .surplus_switch = { .is_on = config_bool(config, "GROUP_SURPLUS_TO_WIDEST"),
                            .halflife_s = (double)config_int(config, "GROUP_DEMAND_HALFLIFE"),
                            .threshold_jobs = config_real(config, "GROUP_DEMAND_THRESHOLD") },
        .defrag = load_defrag(config, store),
        .reserves_room = config_bool(config, "NEGOTIATOR_HOLD_ROOM"),
        .ignores_priorities = config_bool(config, "NEGOTIATOR_IGNORE_USER_PRIORITIES"),
        .discounts_suspended = config_bool(config, "NEGOTIATOR_DISCOUNT_SUSPENDED_RESOURCES"),
        .benchmark = copy_knob(config, "BENCHMARK_ATTRIBUTE"),
    };
    if (defrag_is_dormant(config, &warning)) {
        policy->defrag.drains_per_poll = 0;
        vec_push(&policy->warnings, xstrdup(warning.text));
    }
    load_demand(policy, config, store);
    limit_caps_load(&policy->caps, config, store, &policy->warnings);
    if (tree_load(&policy->tree, config, &policy->warnings, err) < 0) {
        policy_destroy(policy);
        return NULL;
    }
    return policy;
}

void policy_destroy(struct policy *policy)
{
    if (policy == NULL)
        return;

    const struct expr *expressions[] = {
        policy->demand.job_constraint, policy->demand.submitter_constraint,
        policy->demand.job_weight,     policy->groups.sort_key,
        policy->defrag.is_whole,       policy->defrag.cancels,
        policy->defrag.requirements,   policy->defrag.rank,
    };

    for (size_t i = 0; i < ARRAY_SIZE(expressions); i++)
        expr_release(expressions[i]);
    match_rules_destroy(policy->match);
    tree_free(&policy->tree);
    limit_caps_free(&policy->caps);
    strvec_free(&policy->demand.weighed_requests);
    strvec_free(&policy->job_attributes);
    strvec_free(&policy->warnings);
    free(policy->factors.local_domain);
    free(policy->demand.domain);
    free(policy->defrag.start);
    free(policy->benchmark);
    free(policy);
}

const strvec *policy_warnings(const struct policy *policy)
{
    return &policy->warnings;
}

const char *policy_group_of(const struct policy *policy, const char *submitter)
{
    return policy->tree.nodes.items[tree_group_of(&policy->tree, submitter)].name;
}

const char *policy_find_group(const struct policy *policy, const char *name)
{
    const struct group_node *node = map_get(&policy->tree.by_name, name);

    if (node != NULL)
        return node->name;
    return strcasecmp(name, ROOT_GROUP) == 0 ? ROOT_GROUP : NULL;
}

static double configured_factor(const struct policy *policy, const char *submitter)
{
    const struct factor_rules *factors = &policy->factors;
    double of_group = policy->tree.nodes.items[tree_group_of(&policy->tree, submitter)].factor;
    const char *at = strrchr(submitter, '@');

    if (text_starts(submitter, "nice-user"))
        return factors->nice;
    if (of_group > 0)
        return of_group;
    if (factors->local_domain != NULL &&
        (at == NULL || strcasecmp(at + 1, factors->local_domain) != 0))
        return factors->remote;
    return factors->ordinary;
}

double policy_factor_of(const struct policy *policy, const char *submitter)
{
    return fmax(1, configured_factor(policy, submitter));
}
