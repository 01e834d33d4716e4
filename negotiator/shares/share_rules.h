/* share_rules.h - the inside of a policy, for the parts of the cycle. An unset expression is NULL.
 */
#ifndef ALLOT_NEGOTIATOR_SHARES_SHARE_RULES_H
#define ALLOT_NEGOTIATOR_SHARES_SHARE_RULES_H

#include "negotiator/match/match_rules.h"
#include "negotiator/policy.h"
#include "negotiator/shares/concurrency_limits.h"
#include "negotiator/shares/group_tree.h"
#include "pool/decision.h"

struct factor_rules {
    double ordinary;
    double nice;
    double remote;
    char *local_domain; /* NULL if everyone is local */
};

struct demand_rules {
    const struct expr *job_constraint;
    const struct expr *submitter_constraint;
    const struct expr *job_weight;
    strvec weighed_requests; /* Request<R>, for each R that SLOT_WEIGHT reads */
    char *domain;            /* for a job that names none */
    bool is_weighted;
    bool orders_across_queues;
};

struct group_rules {
    const struct expr *sort_key; /* NULL for the default, which needs no evaluator */
    bool sorts_flat;
    bool allows_oversubscription;
    bool is_strict;
    bool rounds_are_final; /* what the last round leaves unused is not passed on */
    int64_t rounds;
    double round_robin_rate;
};

struct pledge_rules {
    double window_s; /* 0 if debts are not kept */
    double bound;
};

struct surplus_switch_rules {
    bool is_on;
    double halflife_s;
    double threshold_jobs;
};

struct defrag_rules {
    double drains_per_poll; /* 0 if it is off */
    int64_t interval_s;
    double max_draining; /* both may be INFINITY */
    double max_whole;
    const struct expr *is_whole;
    const struct expr *cancels;
    const struct expr *requirements;
    const struct expr *rank;
    char *start;
    enum drain_speed speed;
};

struct policy {
    struct match_rules *match;
    struct group_tree tree;
    struct limit_caps caps;
    struct factor_rules factors;
    struct demand_rules demand;
    struct group_rules groups;
    struct pledge_rules pledges;
    struct surplus_switch_rules surplus_switch;
    struct defrag_rules defrag;
    bool reserves_room;
    bool ignores_priorities;
    bool discounts_suspended;
    char *benchmark;       /* a slot attribute, or NULL */
    strvec job_attributes; /* what the expressions here read of a job */
    strvec warnings;
};

#endif
