/* rules.h - the knobs that the queue obeys, read once. For the store's owner only. */
#ifndef ALLOT_QUEUE_RULES_H
#define ALLOT_QUEUE_RULES_H

#include "base/map.h"
#include "submit/admission.h"

enum policy_action {
    POLICY_REMOVE,
    POLICY_HOLD,
    POLICY_RELEASE,
    POLICY_ACTION_COUNT,
};

/* SYSTEM_PERIODIC_HOLD or one of its kind. */
struct system_policy {
    char *knob;
    const struct expr *condition;
    const struct expr *reason; /* may be NULL, as may the next */
    const struct expr *subcode;
};

struct queue_rules {
    char *domain;
    char *queue_name; /* the first part of GlobalJobId */
    size_t jobs_max;
    size_t jobs_per_owner_max;
    size_t jobs_per_submission_max;
    size_t accounting_names_max; /* of one owner */
    int64_t input_bytes_max;
    int64_t output_bytes_max;
    int64_t lease_s;
    char *machine_attrs; /* a list */
    int64_t machine_attrs_history;
    int64_t history_jobs_max;
    int64_t spool_lifetime_s;
    struct map group_submitters; /* a group, in any case, to a list of patterns as one string */
    strvec immutable_names;
    strvec protected_names;
    VEC(struct system_policy) policies[POLICY_ACTION_COUNT];
    struct admission *admission;
    struct evaluator *evaluator; /* knows userMap() */
};

/* Keeps nothing of `config`. NULL with the file, line and knob in `err`. */
struct queue_rules *queue_rules_create(const struct config *config, struct ad_store *store,
                                       struct allot_err *err);
void queue_rules_destroy(struct queue_rules *rules); /* accepts NULL */

/* Fails unless each group above the job's AccountingGroup takes jobs from `owner`. */
int queue_rules_check_group(const struct queue_rules *rules, const struct ad *job,
                            const char *owner, struct allot_err *err);

#endif
