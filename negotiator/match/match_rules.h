/* match_rules.h - the knobs that choose a slot. */
#ifndef ALLOT_NEGOTIATOR_MATCH_MATCH_RULES_H
#define ALLOT_NEGOTIATOR_MATCH_MATCH_RULES_H

#include "config/config.h"
#include "pool/resources.h"

/* Where one way of working gives way to another. No answer depends on them, as tests check. */
struct match_tuning {
    size_t threads;
    size_t slots_per_thread;      /* fewer are not worth starting one */
    size_t refusals_until_filter; /* clause_cache.h */
    size_t filter_classes_min;
    size_t rankings_max;         /* ranking.h */
    size_t slots_ranked_at_once; /* in a slot class, before a ranking must earn its place */
    size_t ties_until_shortlist; /* shortlist.h */
};

/* An expression is NULL where its knob is unset. */
struct match_rules {
    const struct expr *slot_constraint;
    const struct expr *pool_size_constraint;
    int64_t shutdown_threshold_s; /* 0 if no slot is trimmed */

    bool uses_weights;
    bool forces_weight;
    const struct expr *slot_weight;

    const struct expr *pre_job_rank;
    const struct expr *post_job_rank;
    bool ignores_job_ranks;
    bool ranks_by_future_matches;
    double standard_job[STANDARD_RESOURCES];

    bool considers_preemption;
    bool considers_early_preemption;
    bool merges_dynamic_slots;
    const struct expr *preemption_requirements;
    const struct expr *preemption_rank;

    struct match_tuning tuning;
};

/* How many should share the work on so many slots; at least 1. */
size_t match_rules_threads(const struct match_rules *rules, size_t slots);

/* For the store's owner. The config has been validated, and is not needed afterwards. */
struct match_rules *match_rules_load(const struct config *config, struct ad_store *store,
                                     strvec *warnings);
void match_rules_destroy(struct match_rules *rules); /* accepts NULL */

#endif
