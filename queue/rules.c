#include "queue/rules.h"

#include <fnmatch.h>

#include "pool/attr_names.h"
#include "submit/submit.h"

#define GROUP_SUBMITTERS "GROUP_SUBMITTERS_"

static const char *const policy_knobs[POLICY_ACTION_COUNT] = {
    [POLICY_REMOVE] = KNOB_SYSTEM_PERIODIC_REMOVE,
    [POLICY_HOLD] = KNOB_SYSTEM_PERIODIC_HOLD,
    [POLICY_RELEASE] = KNOB_SYSTEM_PERIODIC_RELEASE,
};

static int64_t megabytes_knob(const struct config *config, const char *name)
{
    int64_t megabytes = config_int(config, name);

    return megabytes < 0 ? INT64_MAX : megabytes << 20;
}

static const struct expr *suffixed_expr(const struct config *config, const char *knob,
                                        const char *suffix, struct ad_store *store)
{
    char *name = xasprintf("%s%s", knob, suffix);
    const struct expr *expr = config_expr(config, name, store);

    free(name);
    return expr;
}

static void add_policy(struct queue_rules *rules, enum policy_action action, const char *knob,
                       const struct config *config, struct ad_store *store)
{
    const struct expr *condition = config_expr(config, knob, store);

    if (condition == NULL)
        return;
    vec_push(&rules->policies[action],
             (struct system_policy){
                 .knob = xstrdup(knob),
                 .condition = condition,
                 .reason = suffixed_expr(config, knob, "_REASON", store),
                 .subcode = suffixed_expr(config, knob, "_SUBCODE", store),
             });
}

/* As in HTCondor, the named ones come first. */
static void read_policies(struct queue_rules *rules, enum policy_action action,
                          const struct config *config, struct ad_store *store)
{
    char *list_knob = xasprintf("%s_NAMES", policy_knobs[action]);
    strvec names = config_list(config, list_knob);

    vec_foreach (name, &names) {
        char *knob = xasprintf("%s_%s", policy_knobs[action], *name);

        add_policy(rules, action, knob, config, store);
        free(knob);
    }
    add_policy(rules, action, policy_knobs[action], config, store);
    strvec_free(&names);
    free(list_knob);
}

static void read_group_submitters(struct queue_rules *rules, const struct config *config)
{
    strvec names = config_names(config);

    rules->group_submitters.ignore_case = true;
    vec_foreach (name, &names) {
        if (text_starts_folded(*name, GROUP_SUBMITTERS) && config_string(config, *name) != NULL)
            free(map_put(&rules->group_submitters, *name + strlen(GROUP_SUBMITTERS),
                         xstrdup(config_string(config, *name))));
    }
    strvec_free(&names);
}

static char *string_knob(const struct config *config, const char *name)
{
    const char *value = config_string(config, name);

    return xstrdup(value != NULL ? value : "localhost");
}

struct queue_rules *queue_rules_create(const struct config *config, struct ad_store *store,
                                       struct allot_err *err)
{
    struct admission *admission = admission_create(config, store, err);
    size_t per_submission = (size_t)config_int(config, KNOB_MAX_JOBS_PER_SUBMISSION);
    const char *machine_attrs = config_string(config, KNOB_SYSTEM_JOB_MACHINE_ATTRS);
    struct queue_rules *rules;

    if (admission == NULL)
        return NULL;
    rules = xmalloc(sizeof(*rules));
    *rules = (struct queue_rules){
        .domain = string_knob(config, KNOB_UID_DOMAIN),
        .queue_name = string_knob(config, KNOB_SCHEDD_NAME),
        .jobs_max = (size_t)config_int(config, KNOB_MAX_JOBS_SUBMITTED),
        .jobs_per_owner_max = (size_t)config_int(config, KNOB_MAX_JOBS_PER_OWNER),
        .jobs_per_submission_max =
            per_submission < SUBMIT_JOBS_MAX ? per_submission : SUBMIT_JOBS_MAX,
        .accounting_names_max = (size_t)config_int(config, KNOB_MAX_ACCOUNTING_NAMES_PER_OWNER),
        .input_bytes_max = megabytes_knob(config, KNOB_MAX_TRANSFER_INPUT_MB),
        .output_bytes_max = megabytes_knob(config, KNOB_MAX_TRANSFER_OUTPUT_MB),
        .lease_s = config_int(config, KNOB_JOB_DEFAULT_LEASE_DURATION),
        .machine_attrs = xstrdup(machine_attrs != NULL ? machine_attrs : ""),
        .machine_attrs_history = config_int(config, KNOB_SYSTEM_JOB_MACHINE_ATTRS_HISTORY_LENGTH),
        .history_jobs_max = config_int(config, KNOB_MAX_HISTORY_JOBS),
        .spool_lifetime_s = config_int(config, KNOB_SPOOL_LIFETIME),
        .immutable_names = config_list(config, KNOB_IMMUTABLE_JOB_ATTRS),
        .protected_names = config_list(config, KNOB_PROTECTED_JOB_ATTRS),
        .admission = admission,
        .evaluator = evaluator_create(),
    };
    admission_define_user_map(admission, rules->evaluator);
    read_group_submitters(rules, config);
    for (enum policy_action action = 0; action < POLICY_ACTION_COUNT; action++)
        read_policies(rules, action, config, store);
    return rules;
}

void queue_rules_destroy(struct queue_rules *rules)
{
    if (rules == NULL)
        return;
    for (enum policy_action action = 0; action < POLICY_ACTION_COUNT; action++) {
        vec_foreach (policy, &rules->policies[action]) {
            free(policy->knob);
            expr_release(policy->condition);
            expr_release(policy->reason);
            expr_release(policy->subcode);
        }
        vec_free(&rules->policies[action]);
    }
    evaluator_destroy(rules->evaluator);
    admission_destroy(rules->admission);
    map_free(&rules->group_submitters, free);
    strvec_free(&rules->immutable_names);
    strvec_free(&rules->protected_names);
    free(rules->machine_attrs);
    free(rules->domain);
    free(rules->queue_name);
    free(rules);
}

static bool is_listed(const char *patterns, const char *owner)
{
    strvec list = text_split(patterns, LIST_SEPARATORS);
    bool found = false;

    vec_foreach (pattern, &list)
        found = found || fnmatch(*pattern, owner, 0) == 0;
    strvec_free(&list);
    return found;
}

int queue_rules_check_group(const struct queue_rules *rules, const struct ad *job,
                            const char *owner, struct allot_err *err)
{
    const char *account = ad_string(job, ATTR_ACCOUNTING_GROUP);
    struct ad_attr attr;

    /* An expression could name another group later on. */
    if (account == NULL && ad_find(job, ad_key(ATTR_ACCOUNTING_GROUP), &attr) &&
        !(attr.is_constant && attr.constant.type == VALUE_UNDEFINED))
        return err_set(err, "AccountingGroup must be a plain string");
    if (account == NULL)
        account = owner; /* which is charged in its place, and may have a dot in it */
    map_foreach (entry, &rules->group_submitters) {
        if (text_starts_folded(account, entry->key) &&
            strchr(".@", account[strlen(entry->key)]) != NULL && !is_listed(entry->value, owner))
            return err_set(err, "permission denied: %s may not use the group %s (see %s%s)", owner,
                           entry->key, GROUP_SUBMITTERS, entry->key);
    }
    return 0;
}
