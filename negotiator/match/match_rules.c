#include "negotiator/match/match_rules.h"

struct match_rules *match_rules_load(const struct config *config, struct ad_store *store)
{
    struct match_rules rules = {
        .slot_constraint = config_expr(config, KNOB_NEGOTIATOR_SLOT_CONSTRAINT, store),
        .pool_size_constraint = config_expr(config, KNOB_NEGOTIATOR_SLOT_POOLSIZE_CONSTRAINT, store),
        .uses_weights = config_bool(config, KNOB_NEGOTIATOR_USE_SLOT_WEIGHTS),
        .forces_weight = config_bool(config, KNOB_FORCE_NEGOTIATOR_SLOT_WEIGHT),
        .slot_weight = config_expr(config, KNOB_SLOT_WEIGHT, store),
        .pre_job_rank = config_expr(config, KNOB_NEGOTIATOR_PRE_JOB_RANK, store),
        .post_job_rank = config_expr(config, KNOB_NEGOTIATOR_POST_JOB_RANK, store),
        .ignores_job_ranks = config_bool(config, KNOB_NEGOTIATOR_IGNORE_JOB_RANKS),
        .ranks_by_future_matches = config_bool(config, KNOB_NEGOTIATOR_RANK_BY_FUTURE_MATCHES),
        .standard_job = {
            [RESOURCE_CPUS] = (double)config_int(config, KNOB_STANDARD_JOB_CPUS),
            [RESOURCE_MEMORY] = (double)config_int(config, KNOB_STANDARD_JOB_MEMORY),
            [RESOURCE_DISK] = (double)config_int(config, KNOB_STANDARD_JOB_DISK),
        },
        .considers_preemption = config_bool(config, KNOB_NEGOTIATOR_CONSIDER_PREEMPTION),
        .considers_early_preemption = config_bool(config, KNOB_NEGOTIATOR_CONSIDER_EARLY_PREEMPTION),
        .merges_dynamic_slots = config_bool(config, KNOB_ALLOW_PSLOT_PREEMPTION),
        .preemption_requirements = config_expr(config, KNOB_PREEMPTION_REQUIREMENTS, store),
        .preemption_rank = config_expr(config, KNOB_PREEMPTION_RANK, store),
    };

    return xmemdup(&rules, sizeof(rules));
}

void match_rules_destroy(struct match_rules *rules)
{
    if (rules == NULL)
        return;
    expr_release(rules->slot_constraint);
    expr_release(rules->pool_size_constraint);
    expr_release(rules->slot_weight);
    expr_release(rules->pre_job_rank);
    expr_release(rules->post_job_rank);
    expr_release(rules->preemption_requirements);
    expr_release(rules->preemption_rank);
    free(rules);
}
