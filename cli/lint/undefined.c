/* undefined.c - rules that are undefined on some slots, and so silently do not hold there. */
#include "base/clock.h"
#include "classad/eval.h"
#include "cli/lint/checks.h"
#include "pool/attr_names.h"

/* HTCondor's startds leave these out where they do not apply, and do not say false. */
#define SOMETIMES_ABSENT                                                                           \
    "PartitionableSlot DynamicSlot BackfillSlot Offline Draining RemoteOwner RemoteUser"

enum {
    JOBS_TRIED = 16
};

/* Those in which the slot is MY. */
static const struct slot_rule {
    const char *knob;
    bool sees_job;
} rules[] = {
    { KNOB_START, true },
    { KNOB_NEGOTIATOR_PRE_JOB_RANK, true },
    { KNOB_NEGOTIATOR_POST_JOB_RANK, true },
    { KNOB_NEGOTIATOR_SLOT_CONSTRAINT, false },
    { KNOB_NEGOTIATOR_SLOT_POOLSIZE_CONSTRAINT, false },
    { KNOB_SLOT_WEIGHT, false },
    { KNOB_DEFRAG_REQUIREMENTS, false },
    { KNOB_DEFRAG_WHOLE_MACHINE_EXPR, false },
    { KNOB_DEFRAG_RANK, false },
};

struct review {
    struct lint *lint;
    const struct slot_rule *rule;
    struct evaluator *ev;
    struct map guarded;  /* the attributes whose absence the rule has provided for */
    struct map reported; /* or has been told of */
};

/* The name of the slot's attribute that the term is, or NULL. */
static const char *slot_attribute(const struct term *term)
{
    term = term_without_parentheses(term);
    return term->kind == TERM_ATTRIBUTE || term->kind == TERM_MY ? term->name->spelling : NULL;
}

static void find_guards(struct review *review, const struct term *term)
{
    bool guards = term->kind == TERM_DEFAULT ||
                  (term->kind == TERM_BINARY && (term->op == OP_IS || term->op == OP_ISNT)) ||
                  (term->kind == TERM_CALL && text_starts_folded(term->name->spelling, "is"));

    for (size_t i = 0; term->kind != TERM_LITERAL && i < term->count; i++) {
        if (guards && slot_attribute(&term->operands[i]) != NULL)
            map_entry(&review->guarded, slot_attribute(&term->operands[i]));
        find_guards(review, &term->operands[i]);
    }
}

/* Whether the term is meant to be true where its first operand is absent. */
static bool is_negative_test(const struct term *term)
{
    const struct term *other;

    if (term->kind != TERM_BINARY)
        return term->kind == TERM_UNARY && term->op == OP_NOT;
    other = &term->operands[1];
    return term->op == OP_NOT_EQUAL ||
           (term->op == OP_EQUAL && other->kind == TERM_LITERAL &&
            other->literal.type == VALUE_BOOL && !other->literal.integer);
}

static void report_test(struct review *review, const struct term *test, const char *attribute)
{
    struct buf written = { 0 }, better = { 0 };

    term_print(&written, test, SYNTAX_OLD);
    term_print(&better, term_without_parentheses(test->operands), SYNTAX_OLD);
    buf_puts(&better, " =!= ");
    if (test->kind == TERM_BINARY && test->op == OP_NOT_EQUAL)
        term_print(&better, &test->operands[1], SYNTAX_OLD);
    else
        buf_puts(&better, "true");
    lint_report(review->lint, SEVERITY_WARNING, review->rule->knob,
                "`%s` is undefined on HTCondor's slots that have no %s; write `%s`",
                buf_text(&written), attribute, buf_text(&better));
    map_entry(&review->reported, attribute);
    buf_free(&written);
    buf_free(&better);
}

static void find_risky_tests(struct review *review, const struct term *term)
{
    const char *attribute = is_negative_test(term) ? slot_attribute(term->operands) : NULL;

    if (attribute != NULL && lint_fits_any(SOMETIMES_ABSENT, attribute) &&
        !map_has(&review->guarded, attribute) && !map_has(&review->reported, attribute))
        report_test(review, term, attribute);
    for (size_t i = 0; term->kind != TERM_LITERAL && i < term->count; i++)
        find_risky_tests(review, &term->operands[i]);
}

/* One clause on one slot and job. */
struct trial {
    const struct review *review;
    struct ad_view slot, job;
    const char *missing; /* the first attribute that it reads and neither ad has */
    bool needs_job;
};

static bool any_slot_has(const struct lint *lint, const struct ad_name *name)
{
    for (size_t i = 0; i < lint->slots.count; i++) {
        if (ad_fingerprint(lint->slots.items[i], name->key) != 0)
            return true;
    }
    return lint_fits_any(SOMETIMES_ABSENT " CurrentTime", name->spelling);
}

static void note_side(void *context, enum term_side side, const struct ad_name *name)
{
    struct trial *trial = context;

    trial->needs_job |=
        side == SIDE_TARGET || (side == SIDE_EITHER && !any_slot_has(trial->review->lint, name));
}

static void note_missing(void *context, enum term_side side, const struct ad_name *name)
{
    struct trial *trial = context;
    bool in_slot = side != SIDE_TARGET && ad_has(trial->slot.ad, name->spelling);
    bool in_job = side != SIDE_MY && trial->job.ad != NULL && ad_has(trial->job.ad, name->spelling);

    if (trial->missing == NULL && !in_slot && !in_job &&
        !map_has(&trial->review->guarded, name->spelling))
        trial->missing = name->spelling;
}

/* Tries jobs from all over the file, and leaves the one that failed in the trial. */
static bool is_undefined(struct trial *trial, const struct term *clause)
{
    const advec *jobs = &trial->review->lint->jobs;
    size_t tries = !trial->needs_job ? 1 : jobs->count < JOBS_TRIED ? jobs->count : JOBS_TRIED;

    for (size_t i = 0; i < tries; i++) {
        trial->job.ad = trial->needs_job ? jobs->items[i * jobs->count / tries] : NULL;
        if (eval_term(trial->review->ev, clause, &trial->slot, &trial->job).type == VALUE_UNDEFINED)
            return true;
    }
    return false;
}

static void try_clause(struct review *review, const struct term *clause)
{
    const advec *slots = &review->lint->slots;
    struct trial trial = { .review = review };
    const char *example = NULL;
    struct buf text = { 0 };
    size_t count = 0;

    if (review->rule->sees_job)
        term_reads(clause, note_side, &trial);
    for (size_t i = 0; i < slots->count; i++) {
        trial.slot.ad = slots->items[i];
        if (is_undefined(&trial, clause) && count++ == 0) {
            example = ad_string(trial.slot.ad, ATTR_NAME);
            term_reads(clause, note_missing, &trial);
        }
    }
    if (count == 0)
        return;
    term_print(&text, clause, SYNTAX_OLD);
    lint_report(review->lint, SEVERITY_WARNING, review->rule->knob,
                "`%.120s` is undefined on %zu of %zu slots%s, such as %s; provide for a missing %s "
                "with =?=, =!= or ?:",
                buf_text(&text), count, slots->count, trial.needs_job ? " with some jobs" : "",
                example != NULL ? example : "one with no Name",
                trial.missing != NULL ? trial.missing : "attribute");
    buf_free(&text);
}

static void try_clauses(struct review *review, const struct term *term)
{
    term = term_without_parentheses(term);
    /* Where such an attribute stands alone, its absence is meant as false. */
    if (slot_attribute(term) != NULL && lint_fits_any(SOMETIMES_ABSENT, slot_attribute(term)))
        return;
    if (term->kind != TERM_AND)
        try_clause(review, term);
    for (size_t i = 0; term->kind == TERM_AND && i < term->count; i++)
        try_clauses(review, &term->operands[i]);
}

void check_undefined_rules(struct lint *lint)
{
    struct evaluator *ev = evaluator_create();

    evaluator_set_time(ev, clock_epoch());
    for (size_t i = 0; i < ARRAY_SIZE(rules); i++) {
        struct review review = { lint, &rules[i], ev, .guarded.ignore_case = true,
                                 .reported.ignore_case = true };
        const struct expr *expr = config_expr(lint->config, rules[i].knob, lint->store);

        if (expr != NULL && config_is_set(lint->config, rules[i].knob)) {
            find_guards(&review, expr_term(expr));
            find_risky_tests(&review, expr_term(expr));
            if (lint->slots.count > 0)
                try_clauses(&review, expr_term(expr));
        }
        map_free(&review.guarded, NULL);
        map_free(&review.reported, NULL);
        expr_release(expr);
    }
    evaluator_destroy(ev);
}
