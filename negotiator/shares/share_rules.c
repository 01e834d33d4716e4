#include "negotiator/shares/share_rules.h"

#include <math.h>
#include <strings.h>

#include "negotiator/match/attribute_keys.h"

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
    name_set_add(names, name->key);
}

static void note_request(void *names, enum term_side side, const struct ad_name *name)
{
    (void)side;
    vec_push((strvec *)names, xasprintf("Request%s", name->spelling));
}

static void note_reads(const struct expr *expr, term_visitor *note, void *names)
{
    if (expr != NULL)
        term_reads(expr_term(expr), note, names);
}

static struct demand_rules load_demand(const struct config *config, struct ad_store *store)
{
    const char *domain = config_string(config, KNOB_UID_DOMAIN);

    return (struct demand_rules){
        .job_constraint = config_expr(config, KNOB_NEGOTIATOR_JOB_CONSTRAINT, store),
        .submitter_constraint = config_expr(config, KNOB_NEGOTIATOR_SUBMITTER_CONSTRAINT, store),
        .job_weight = config_expr(config, KNOB_SCHEDD_SLOT_WEIGHT, store),
        .domain = xstrdup(domain != NULL ? domain : ""),
        .is_weighted = config_bool(config, KNOB_NEGOTIATOR_USE_WEIGHTED_DEMAND),
        .orders_across_queues = config_bool(config, KNOB_USE_GLOBAL_JOB_PRIOS),
    };
}

static void find_job_attributes(struct share_rules *rules)
{
    struct ad_key keys[KEY_COUNT];

    attribute_keys(keys);
    for (size_t i = 0; i < JOB_KEY_COUNT; i++)
        name_set_add(&rules->job_attributes, keys[i]);
    name_set_add(&rules->job_attributes, keys[KEY_REQUIREMENTS]);
    name_set_add(&rules->job_attributes, keys[KEY_RANK]);
    note_reads(rules->match->slot_weight, note_request, &rules->demand.weighed_requests);
    vec_foreach (name, &rules->demand.weighed_requests)
        name_set_add(&rules->job_attributes, ad_key(*name));
    note_reads(rules->demand.job_constraint, note_attribute, &rules->job_attributes);
    note_reads(rules->demand.job_weight, note_attribute, &rules->job_attributes);
}

static struct group_rules load_groups(const struct config *config, struct ad_store *store)
{
    const struct expr *sort_key = config_is_set(config, KNOB_GROUP_SORT_EXPR)
                                      ? config_expr(config, KNOB_GROUP_SORT_EXPR, store)
                                      : NULL;
    size_t method = config_choice(config, KNOB_GROUP_SORT_METHOD);

    return (struct group_rules){
        .sort_key = sort_key,
        .sorts_flat = method == SORT_FLAT || (method == SORT_AUTO && sort_key != NULL),
        .allows_oversubscription =
            config_bool(config, KNOB_NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION),
        .is_strict = config_bool(config, KNOB_NEGOTIATOR_STRICT_ENFORCE_QUOTA),
        .rounds_are_final = config_is_set(config, KNOB_GROUP_QUOTA_MAX_ALLOCATION_ROUNDS),
        .rounds = config_int(config, KNOB_GROUP_QUOTA_MAX_ALLOCATION_ROUNDS),
        .round_robin_rate = fmax(1, config_real(config, KNOB_GROUP_QUOTA_ROUND_ROBIN_RATE)),
    };
}

struct share_rules *share_rules_load(const struct config *config, struct ad_store *store,
                                     const struct match_rules *match, strvec *warnings,
                                     struct allot_err *err)
{
    struct share_rules *rules = xmalloc(sizeof(*rules));

    *rules = (struct share_rules){
        .match = match,
        .maps = user_maps_load(config, config_list(config, KNOB_NEGOTIATOR_CLASSAD_USER_MAP_NAMES),
                               err),
        .factors = { .ordinary = config_real(config, KNOB_DEFAULT_PRIO_FACTOR),
                     .nice = config_real(config, KNOB_NICE_USER_PRIO_FACTOR),
                     .remote = config_real(config, KNOB_REMOTE_PRIO_FACTOR),
                     .local_domain = copy_knob(config, KNOB_ACCOUNTANT_LOCAL_DOMAIN) },
        .groups = load_groups(config, store),
        .demand = load_demand(config, store),
        .reserves_room = config_bool(config, KNOB_NEGOTIATOR_HOLD_ROOM),
        .is_depth_first = config_bool(config, KNOB_NEGOTIATOR_DEPTH_FIRST),
        .ignores_priorities = config_bool(config, KNOB_NEGOTIATOR_IGNORE_USER_PRIORITIES),
        .discounts_suspended = config_bool(config, KNOB_NEGOTIATOR_DISCOUNT_SUSPENDED_RESOURCES),
        .benchmark = copy_knob(config, KNOB_BENCHMARK_ATTRIBUTE),
    };
    find_job_attributes(rules);
    limit_caps_load(&rules->caps, config, store, warnings);
    rules->tree.maps = rules->maps;
    if (rules->maps == NULL || tree_load(&rules->tree, config, warnings, err) < 0) {
        share_rules_destroy(rules);
        return NULL;
    }
    return rules;
}

void share_rules_destroy(struct share_rules *rules)
{
    if (rules == NULL)
        return;
    expr_release(rules->demand.job_constraint);
    expr_release(rules->demand.submitter_constraint);
    expr_release(rules->demand.job_weight);
    expr_release(rules->groups.sort_key);
    tree_free(&rules->tree);
    user_maps_destroy(rules->maps);
    limit_caps_free(&rules->caps);
    strvec_free(&rules->demand.weighed_requests);
    name_set_free(&rules->job_attributes);
    free(rules->factors.local_domain);
    free(rules->demand.domain);
    free(rules->benchmark);
    free(rules);
}

static double configured_factor(const struct share_rules *rules, const char *submitter)
{
    const struct factor_rules *factors = &rules->factors;
    double of_group = rules->tree.nodes.items[tree_group_of(&rules->tree, submitter)].factor;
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

double share_rules_factor(const struct share_rules *rules, const char *submitter)
{
    return fmax(1, configured_factor(rules, submitter));
}
