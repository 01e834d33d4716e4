/* share_rules.h - the knobs that say whose turn it is. An unset expression is NULL. */
#ifndef ALLOT_NEGOTIATOR_SHARES_SHARE_RULES_H
#define ALLOT_NEGOTIATOR_SHARES_SHARE_RULES_H

#include "negotiator/match/match_rules.h"
#include "negotiator/shares/concurrency_limits.h"
#include "negotiator/shares/group_tree.h"
#include "pool/name_set.h"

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

struct share_rules {
    const struct match_rules *match;
    struct user_maps *maps;
    struct group_tree tree;
    struct limit_caps caps;
    struct factor_rules factors;
    struct demand_rules demand;
    struct group_rules groups;
    bool reserves_room;
    bool is_depth_first;
    bool ignores_priorities;
    bool discounts_suspended;
    char *benchmark;                /* a slot attribute, or NULL */
    struct name_set job_attributes; /* the significant attributes that the shares read */
};

/* Borrows `match`. NULL, with `err` filled, if the groups cannot be used. */
struct share_rules *share_rules_load(const struct config *config, struct ad_store *store,
                                     const struct match_rules *match, strvec *warnings,
                                     struct allot_err *err);
void share_rules_destroy(struct share_rules *rules); /* accepts NULL */

/* The priority factor of a submitter that has none stored. */
double share_rules_factor(const struct share_rules *rules, const char *submitter);

#endif
