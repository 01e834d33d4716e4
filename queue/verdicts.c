/* verdicts.c - the policy expressions of jobs and of the administrator. */
#include <inttypes.h>
#include <sys/param.h>

#include "classad/print.h"
#include "pool/attr_names.h"
#include "queue/claim.h"
#include "queue/internal.h"
#include "queue/lifecycle.h"

/* All policies together get the steps of one evaluation. A cheap one is never crowded out. */
enum {
    POLICY_STEPS_MIN = 100000
};

/* A job's own expression, and those that explain it. */
struct job_policy {
    enum policy_action action;
    const char *condition;
    const char *reason;
    const char *subcode;
};

static const struct job_policy periodic[POLICY_ACTION_COUNT] = {
    [POLICY_REMOVE] = { POLICY_REMOVE, ATTR_PERIODIC_REMOVE, ATTR_PERIODIC_REMOVE_REASON, NULL },
    [POLICY_HOLD] = { POLICY_HOLD, ATTR_PERIODIC_HOLD, ATTR_PERIODIC_HOLD_REASON,
                      ATTR_PERIODIC_HOLD_SUB_CODE },
    [POLICY_RELEASE] = { POLICY_RELEASE, ATTR_PERIODIC_RELEASE, NULL, NULL },
};

static const struct job_policy on_exit_hold = { POLICY_HOLD, ATTR_ON_EXIT_HOLD,
                                                ATTR_ON_EXIT_HOLD_REASON,
                                                ATTR_ON_EXIT_HOLD_SUB_CODE };

/*
 * A job as policies see it. Its wall-clock time counts the present run in, and the time of day
 * leaves out any step forwards since a date was put in its ad.
 */
struct policy_view {
    struct evaluator *evaluator;
    int64_t steps_left;
    int64_t running_s;
    struct ad_binding bindings[2];
    struct ad_view view;
};

static void subject_init(struct policy_view *subject, const struct queue *queue,
                         const struct job *job, int64_t now)
{
    bool is_running = job->status == JOB_RUNNING && job->claim != NULL;
    int64_t running_s = is_running ? (int64_t)claim_wall_s(queue, job->claim, now) : 0;
    int64_t job_now = now - MAX(queue->clock_shift - job->clock_shift, 0);
    double wall_s = ad_real(job->ad, ATTR_REMOTE_WALL_CLOCK_TIME, 0) + (double)running_s;

    *subject = (struct policy_view){
        .evaluator = queue->rules->evaluator,
        .steps_left = EVAL_STEPS_MAX,
        .running_s = running_s,
        .bindings = { { ad_key(ATTR_SERVER_TIME), value_int(job_now) },
                      { ad_key(ATTR_REMOTE_WALL_CLOCK_TIME), value_real(wall_s) } },
        .view = { job->ad, subject->bindings, ARRAY_SIZE(subject->bindings), NULL },
    };
    evaluator_set_time(subject->evaluator, job_now);
}

static struct value term_value(struct policy_view *subject, const struct term *term)
{
    struct evaluator *ev = subject->evaluator;
    struct value value;

    evaluator_limit_steps(ev, (size_t)MAX(subject->steps_left, POLICY_STEPS_MIN));
    value = eval_term(ev, term, &subject->view, &(struct ad_view){ 0 });
    subject->steps_left -= (int64_t)evaluator_steps(ev);
    evaluator_limit_steps(ev, EVAL_STEPS_MAX);
    return value;
}

static struct value attribute_value(struct policy_view *subject, const char *name)
{
    struct ad_attr attr;

    if (name == NULL || !ad_find(subject->view.ad, ad_key(name), &attr))
        return value_undefined();
    return attr.is_constant ? attr.constant : term_value(subject, expr_term(attr.expr));
}

static struct value expr_value(struct policy_view *subject, const struct expr *expr)
{
    return expr != NULL ? term_value(subject, expr_term(expr)) : value_undefined();
}

static char *reason_text(struct value given, const char *source, const char *name,
                         const char *expression)
{
    if (given.type == VALUE_STRING && given.len > 0)
        return xstrdup(given.string);
    return xasprintf("The %s %s expression '%s' evaluated to TRUE", source, name, expression);
}

static bool job_policy_fires(struct policy_view *subject, const struct job_policy *policy,
                             struct policy_verdict *verdict)
{
    struct buf expression = { 0 };
    struct ad_attr attr;

    if (!ad_find(subject->view.ad, ad_key(policy->condition), &attr) ||
        !value_is_true(attribute_value(subject, policy->condition)))
        return false;
    ad_attr_print(&expression, &attr, SYNTAX_OLD);
    *verdict = (struct policy_verdict){ .action = policy->action, .code = HOLD_BY_JOB_POLICY };
    verdict->reason = reason_text(attribute_value(subject, policy->reason), "job attribute",
                                  policy->condition, buf_text(&expression));
    value_to_int(attribute_value(subject, policy->subcode), &verdict->subcode);
    buf_free(&expression);
    return true;
}

static bool any_policy_fires(struct policy_view *subject, const struct queue_rules *rules,
                             enum policy_action action, struct policy_verdict *verdict)
{
    if (job_policy_fires(subject, &periodic[action], verdict))
        return true;
    vec_foreach (policy, &rules->policies[action]) {
        if (!value_is_true(expr_value(subject, policy->condition)))
            continue;
        *verdict = (struct policy_verdict){ .action = action, .code = HOLD_BY_SYSTEM_POLICY };
        verdict->reason = reason_text(expr_value(subject, policy->reason), "system macro",
                                      policy->knob, expr_source(policy->condition));
        value_to_int(expr_value(subject, policy->subcode), &verdict->subcode);
        return true;
    }
    return false;
}

static bool has_overrun(const struct policy_view *subject, struct policy_verdict *verdict)
{
    static const struct {
        const char *attribute;
        const char *noun;
        enum hold_code code;
    } limits[] = {
        { ATTR_ALLOWED_JOB_DURATION, "job", HOLD_JOB_DURATION },
        { ATTR_ALLOWED_EXECUTE_DURATION, "execute", HOLD_EXECUTE_DURATION },
    };

    for (size_t i = 0; subject->running_s > 0 && i < ARRAY_SIZE(limits); i++) {
        int64_t allowed_s = ad_int(subject->view.ad, limits[i].attribute, INT64_MAX);

        if (subject->running_s <= allowed_s)
            continue;
        *verdict = (struct policy_verdict){
            .action = POLICY_HOLD,
            .reason = xasprintf("The job exceeded its allowed %s duration of %" PRId64 " seconds",
                                limits[i].noun, allowed_s),
            .code = limits[i].code,
        };
        return true;
    }
    return false;
}

/* The order is HTCondor's, and so is the rule that no policy undoes a person's hold. */
bool job_periodic_verdict(const struct queue *queue, const struct job *job, int64_t now,
                          struct eval_account *account, struct policy_verdict *verdict)
{
    const struct queue_rules *rules = queue->rules;
    struct policy_view subject;

    /* A job that may have died with its node, or ended in time, must not be taken to overrun. */
    if (job->status == JOB_REMOVED ||
        (job->status == JOB_RUNNING && job->claim != NULL && !job->claim->is_known_to_run))
        return false;
    subject_init(&subject, queue, job, now);
    subject.view.account = account;
    if (job->status != JOB_HELD) {
        if (has_overrun(&subject, verdict) ||
            any_policy_fires(&subject, rules, POLICY_HOLD, verdict))
            return true;
    } else if (ad_int(job->ad, ATTR_HOLD_REASON_CODE, 0) != HOLD_BY_USER &&
               any_policy_fires(&subject, rules, POLICY_RELEASE, verdict)) {
        return true;
    }
    return any_policy_fires(&subject, rules, POLICY_REMOVE, verdict);
}

enum exit_verdict job_exit_verdict(const struct queue *queue, const struct job *job, int64_t now,
                                   struct policy_verdict *hold)
{
    struct policy_view subject;
    bool is_final = true;

    subject_init(&subject, queue, job, now);
    if (job_policy_fires(&subject, &on_exit_hold, hold))
        return EXIT_HOLDS;
    value_to_bool(attribute_value(&subject, ATTR_ON_EXIT_REMOVE), &is_final);
    return is_final ? EXIT_IS_FINAL : EXIT_REQUEUES;
}
