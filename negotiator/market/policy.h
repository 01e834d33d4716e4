/* policy.h - the knobs that choose a slot. */
#ifndef ALLOT_NEGOTIATOR_MARKET_POLICY_H
#define ALLOT_NEGOTIATOR_MARKET_POLICY_H

#include "config/config.h"
#include "pool/resources.h"

/* An expression is NULL where its knob is unset. */
struct market_policy {
    const struct expr *slot_constraint;
    const struct expr *pool_size_constraint;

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
struct market_policy *market_policy_load(const struct config *config, struct ad_store *store);
void market_policy_destroy(struct market_policy *policy); /* accepts NULL */

#endif
