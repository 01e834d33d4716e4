#include "negotiator/match/match_rules.h"

#include <sys/param.h>

#include "base/parallel.h"
#include "classad/eval.h"

/* Sites derive it from the length of HTCondor's last cycle, and Allot's take no time to speak of.
 */
static int64_t shutdown_threshold_s(const struct config *config, struct ad_store *store,
                                    strvec *warnings)
{
    const struct expr *expr = config_expr(config, KNOB_NEGOTIATOR_TRIM_SHUTDOWN_THRESHOLD, store);
    struct evaluator *ev = evaluator_create();
    struct allot_err warning;
    int64_t seconds = 0;

    if (expr != NULL && !value_to_int(eval_expr(ev, expr, NULL, NULL), &seconds)) {
        config_fail(config, KNOB_NEGOTIATOR_TRIM_SHUTDOWN_THRESHOLD, &warning,
                    "is no number without the Negotiator ad, so no slot is trimmed");
        vec_push(warnings, xstrdup(warning.text));
    }
    evaluator_destroy(ev);
    expr_release(expr);
    return seconds > 0 ? seconds : 0;
}

static struct match_tuning tuning_of(const struct config *config)
{
    size_t threads = (size_t)config_int(config, KNOB_NEGOTIATOR_NUM_THREADS);

    return (struct match_tuning){
        .threads = threads > 0 ? threads : parallel_cores(),
        .slots_per_thread = 2048,
        .refusals_until_filter = 2048,
        .filter_classes_min = 8,
        .rankings_max = 64,
        .slots_ranked_at_once = 20000,
        .ties_until_shortlist = 64,
    };
}

size_t match_rules_threads(const struct match_rules *rules, size_t slots)
{
    size_t most = MIN(rules->tuning.threads, (size_t)PARALLEL_THREADS_MAX);

    return MAX(MIN(most, slots / rules->tuning.slots_per_thread), 1);
}

struct match_rules *match_rules_load(const struct config *config, struct ad_store *store,
                                     strvec *warnings)
{
    struct match_rules rules = {
        .slot_constraint = config_expr(config, KNOB_NEGOTIATOR_SLOT_CONSTRAINT, store),
        .pool_size_constraint = config_expr(config, KNOB_NEGOTIATOR_SLOT_POOLSIZE_CONSTRAINT, store),
        .shutdown_threshold_s = shutdown_threshold_s(config, store, warnings),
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
        .tuning = tuning_of(config),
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
