/* own_pool.c - policy that a startd or schedd would follow, and allot-node or the queue does not.
 */
#include "cli/lint/checks.h"
#include "pool/unpublished.h"

#define UNFOLLOWED_POLICY                                                                          \
    "SUSPEND CONTINUE KILL WANT_SUSPEND WANT_VACATE WANT_HOLD *_VANILLA CLAIM_WORKLIFE "           \
    "STARTD_SLOT_ATTRS STARTD_SLOT_EXPRS STARTD_PARTITIONABLE_SLOT_ATTRS STARTD_LATCH_EXPRS "      \
    "STARTD_NOCLAIM_SHUTDOWN DAEMON_SHUTDOWN* HIBERNATE USER_JOB_WRAPPER JOB_RENICE_INCREMENT "    \
    "SLOT[0-9]*_* SYSTEM_PERIODIC_VACATE* SYSTEM_ON_EXIT_* MAX_JOBS_RUNNING"

/* A config with Allot's certificates serves only Allot, unless HTCondor's daemons are in play. */
static bool serves_only_allot(const struct config *config)
{
    return (config_is_set(config, KNOB_TLS_NODE_CERT) ||
            config_is_set(config, KNOB_TLS_MANAGER_CERT)) &&
           !config_bool(config, KNOB_HTCONDOR_PROTOCOL) &&
           config_string(config, KNOB_HTCONDOR_SHADOW_POOL) == NULL;
}

struct policy_reader {
    struct lint *lint;
    enum severity severity;
    const char *knob;
    struct map reported;
};

static void check_reference(void *context, enum term_side side, const struct ad_name *name)
{
    struct policy_reader *reader = context;
    const char *lacking = unpublished_by(name->spelling, true, true);

    (void)side;
    if (lacking == NULL || map_has(&reader->lint->attributes, name->spelling) ||
        map_has(&reader->reported, name->spelling))
        return;
    lint_report(reader->lint, reader->severity, reader->knob,
                "it reads %s, which Allot's own %s do not have", name->spelling, lacking);
    map_entry(&reader->reported, name->spelling);
}

static void check_expression(struct lint *lint, enum severity severity, const char *knob)
{
    struct policy_reader reader = { lint, severity, knob, .reported.ignore_case = true };
    const char *text = config_string(lint->config, knob);
    const struct expr *expr =
        text != NULL ? expr_parse(lint->store, span_of(text), SYNTAX_OLD, NULL) : NULL;

    if (expr != NULL)
        term_reads(expr_term(expr), check_reference, &reader);
    map_free(&reader.reported, NULL);
    expr_release(expr);
}

static bool is_unfollowed(const struct lint *lint, const struct knob_verdict *verdict,
                          bool only_allot)
{
    const char *name = config_unprefixed(lint->config, verdict->setting->name);
    const char *value = config_string(lint->config, verdict->setting->name);

    if (value == NULL || span_equals_folded(span_of(value), "false") ||
        lint_fits_any("SLOT[0-9]*_USER", name))
        return false;
    return lint_fits_any(UNFOLLOWED_POLICY, name) ||
           (only_allot && verdict->standing == STANDING_ELSEWHERE && !verdict->setting->used &&
            !verdict->setting->from_template);
}

void check_own_pool(struct lint *lint)
{
    bool only_allot = serves_only_allot(lint->config);
    enum severity severity = only_allot ? SEVERITY_WARNING : SEVERITY_NOTE;

    if (!only_allot && config_is_set(lint->config, KNOB_DAEMON_LIST))
        return;
    vec_foreach (verdict, &lint->verdicts) {
        const char *name = verdict->setting->name;

        if (is_unfollowed(lint, verdict, only_allot))
            lint_report(lint, severity, name, "only HTCondor's daemons obey this");
        else if ((verdict->row != NULL && verdict->row->type == KNOB_TYPE_EXPR) ||
                 map_has(&lint->attributes, name) ||
                 lint_fits_any("SLOT_TYPE_[0-9]*_* SYSTEM_PERIODIC_* SUBMIT_REQUIREMENT_*", name))
            check_expression(lint, severity, name);
    }
}
