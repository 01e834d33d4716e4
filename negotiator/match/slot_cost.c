#include "negotiator/match/slot_cost.h"

#include "negotiator/match/clause.h"
#include "pool/attr_names.h"

enum {
    STEPS_PER_EXPRESSION_MAX = 250000, /* a pattern of 4,000 host names takes a third of this */
    STEPS_PER_AD_MAX = EVAL_STEPS_MAX,
};

struct slot_trial {
    struct evaluator *ev;
    struct ad_view slot;
    struct ad_view job;
    size_t steps;
};

static bool is_costly(struct slot_trial *trial, const struct term *term)
{
    eval_term(trial->ev, term, &trial->slot, &trial->job);
    trial->steps += evaluator_steps(trial->ev);
    return evaluator_steps(trial->ev) >= STEPS_PER_EXPRESSION_MAX ||
           trial->steps > STEPS_PER_AD_MAX;
}

/* The matcher asks the clauses in any order, so an earlier one that is false shields none. */
static const char *costly_clause(struct slot_trial *trial)
{
    clausevec clauses = { 0 };
    const char *found = NULL;

    clauses_of_attribute(&clauses, trial->slot.ad, ad_key(ATTR_REQUIREMENTS), NULL);
    vec_foreach (clause, &clauses) {
        if (found == NULL && clause->term != NULL && is_costly(trial, clause->term))
            found = clause->attribute.text;
    }
    vec_free(&clauses);
    return found;
}

const char *slot_costly_attribute(struct evaluator *ev, const struct ad *slot)
{
    const struct ad_binding job[] = {
        { ad_key(ATTR_OWNER), value_string("nobody") },
        { ad_key(ATTR_USER), value_string("nobody@submit.example.org") },
        { ad_key(ATTR_ACCOUNTING_GROUP), value_string("group_none.nobody") },
        { ad_key(ATTR_GLOBAL_JOB_ID), value_string("submit.example.org#1.0#1700000000") },
        { ad_key(ATTR_CMD), value_string("/home/nobody/analysis/run.sh") },
        { ad_key(ATTR_CLUSTER_ID), value_int(1) },
        { ad_key(ATTR_PROC_ID), value_int(0) },
        { ad_key(ATTR_REQUEST_CPUS), value_int(1) },
        { ad_key(ATTR_REQUEST_MEMORY), value_int(1) },
        { ad_key(ATTR_REQUEST_DISK), value_int(1) },
    };
    struct slot_trial trial = { ev, { .ad = slot }, .job = { NULL, job, ARRAY_SIZE(job), NULL } };
    struct ad_cursor cursor = { .ad = slot };
    struct ad_attr attr;
    const char *found;

    evaluator_limit_steps(ev, STEPS_PER_EXPRESSION_MAX);
    found = costly_clause(&trial);
    while (found == NULL && ad_next(&cursor, &attr)) {
        if (!attr.is_constant && is_costly(&trial, expr_term(attr.expr)))
            found = attr.name->spelling;
    }
    evaluator_limit_steps(ev, EVAL_STEPS_MAX);
    return found;
}
