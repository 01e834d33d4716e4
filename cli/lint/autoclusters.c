/*
 * autoclusters.c - rules that read what differs from job to job. Jobs that agree in all that the
 * rules read are matched as one autocluster, so a single such attribute makes a cycle as slow as it
 * can be.
 */
#include "cli/lint/checks.h"
#include "pool/attr_names.h"

#define UNIQUE_TO_JOB "GlobalJobId ProcId"
#define UNIQUE_TO_SUBMISSION "ClusterId QDate"

enum {
    JOBS_TO_JUDGE_BY = 20 /* fewer say nothing about how alike jobs are */
};

static const char *const knobs[] = {
    KNOB_START,
    KNOB_RANK,
    KNOB_NEGOTIATOR_PRE_JOB_RANK,
    KNOB_NEGOTIATOR_POST_JOB_RANK,
    KNOB_PREEMPTION_RANK,
    KNOB_PREEMPTION_REQUIREMENTS,
};

struct walk {
    struct lint *lint;
    const char *knob;      /* whose rule is being read, or NULL for a slot's */
    const struct ad *slot; /* likewise */
    struct map judged;     /* the job attributes seen so far */
    struct map followed;   /* the slot's expressions and the site's attributes seen so far */
    unsigned depth;
};

static int compare_fingerprints(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static size_t count_values(const advec *jobs, struct ad_key key)
{
    VEC(uint64_t) values = { 0 };
    size_t count = 0;

    for (size_t i = 0; i < jobs->count; i++)
        vec_push(&values, ad_fingerprint(jobs->items[i], key));
    vec_sort(&values, compare_fingerprints);
    for (size_t i = 0; i < values.count; i++)
        count += i == 0 || values.items[i] != values.items[i - 1];
    vec_free(&values);
    return count;
}

/* How finely the attribute divides jobs, for the caller to free; NULL if it does no harm. */
static char *describe_harm(const advec *jobs, const struct ad_name *name)
{
    size_t values = count_values(jobs, name->key);

    if (lint_fits_any(UNIQUE_TO_JOB, name->spelling))
        return xstrdup("makes every job its own shape");
    if (jobs->count < JOBS_TO_JUDGE_BY && lint_fits_any(UNIQUE_TO_SUBMISSION, name->spelling))
        return xstrdup("makes every submission its own shape");
    if (jobs->count >= JOBS_TO_JUDGE_BY && values > jobs->count / 2)
        return xasprintf("splits %zu jobs into %zu shapes", jobs->count, values);
    return NULL;
}

static void judge(struct walk *walk, const struct ad_name *name)
{
    const char *slot = walk->slot != NULL ? ad_string(walk->slot, ATTR_NAME) : NULL;
    char *harm, *text;

    if (map_has(&walk->judged, name->spelling))
        return;
    map_entry(&walk->judged, name->spelling);
    harm = describe_harm(&walk->lint->jobs, name);
    if (harm == NULL)
        return;
    text = xasprintf("reads the job's %s, which %s and slows the cycle; test something that jobs "
                     "have in common",
                     name->spelling, harm);
    if (walk->knob != NULL)
        lint_report(walk->lint, SEVERITY_WARNING, walk->knob, "it %s", text);
    else
        vec_push(&walk->lint->findings,
                 (struct finding){ SEVERITY_WARNING, xstrdup(walk->lint->request->slots_path),
                                   xstrdup(""),
                                   xasprintf("%s %s", slot != NULL ? slot : "a slot", text) });
    free(text);
    free(harm);
}

static term_visitor visit;

/* Reads an expression that the slot holds, unless one with the same text has been read. */
static void follow(struct walk *walk, const struct expr *expr)
{
    if (expr == NULL || walk->depth == EXPR_DEPTH_MAX ||
        map_has(&walk->followed, expr_source(expr)))
        return;
    map_entry(&walk->followed, expr_source(expr));
    walk->depth++;
    term_reads(expr_term(expr), visit, walk);
    walk->depth--;
}

static void visit(void *context, enum term_side side, const struct ad_name *name)
{
    struct walk *walk = context;
    struct ad_attr attr;

    if (side != SIDE_TARGET && walk->slot != NULL && ad_find(walk->slot, name->key, &attr)) {
        follow(walk, attr.is_constant ? NULL : attr.expr);
    } else if (side != SIDE_TARGET && map_has(&walk->lint->attributes, name->spelling)) {
        const struct expr *expr =
            config_expr(walk->lint->config, name->spelling, walk->lint->store);

        follow(walk, expr);
        expr_release(expr);
    } else if (side != SIDE_MY) {
        judge(walk, name);
    }
}

void check_autoclusters(struct lint *lint)
{
    static const char *const slot_rules[] = { "Requirements", "Start", "Rank" };
    struct walk walk = { lint, .judged.ignore_case = true };

    for (size_t i = 0; i < ARRAY_SIZE(knobs); i++) {
        const struct expr *expr = config_expr(lint->config, knobs[i], lint->store);

        walk.knob = knobs[i];
        if (config_is_set(lint->config, knobs[i]))
            follow(&walk, expr);
        expr_release(expr);
    }
    walk.knob = NULL;
    vec_foreach (slot, &lint->slots) {
        struct ad_attr attr;

        walk.slot = *slot;
        for (size_t i = 0; i < ARRAY_SIZE(slot_rules); i++) {
            if (ad_find(*slot, ad_key(slot_rules[i]), &attr))
                follow(&walk, attr.expr);
        }
    }
    map_free(&walk.judged, NULL);
    map_free(&walk.followed, NULL);
}
