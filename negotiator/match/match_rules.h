/* match_rules.h - the knobs that choose a slot. */
#ifndef ALLOT_NEGOTIATOR_MATCH_MATCH_RULES_H
#define ALLOT_NEGOTIATOR_MATCH_MATCH_RULES_H

#include "config/config.h"
#include "pool/resources.h"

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
};

/* For the store's owner. The config has been validated, and is not needed afterwards. */
struct match_rules *match_rules_load(const struct config *config, struct ad_store *store,
                                     strvec *warnings);
void match_rules_destroy(struct match_rules *rules); /* accepts NULL */

#endif
