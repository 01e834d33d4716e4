/* htcondor_pool.c - values that matter when allotd is the central manager of HTCondor's daemons. */
#include "cli/lint/checks.h"
#include "config/daemon_list.h"

/* What is lost if HTCondor's daemons have these turned off. */
static void check_reliance(struct lint *lint)
{
    static const char *const losses[][2] = {
        { "SEC_ENABLE_RESUME_SERVER_RESPONSE",
          "allotd refuses each update in a resumed session, since it could be a replay" },
        { "SEC_ENABLE_MATCH_PASSWORD_AUTHENTICATION",
          "allotd then needs NEGOTIATOR rights at each schedd" },
        { "SEC_ENABLE_REMOTE_ADMINISTRATION", "allotd then needs ADMINISTRATOR rights at each "
                                              "startd, to drain it and to end reuse of claims" },
    };

    for (size_t i = 0; i < ARRAY_SIZE(losses); i++) {
        if (config_is_set(lint->config, losses[i][0]) && !config_bool(lint->config, losses[i][0]))
            lint_report(lint, SEVERITY_WARNING, losses[i][0], "%s", losses[i][1]);
    }
}

void check_htcondor_pool(struct lint *lint)
{
    struct buf daemons = { 0 };
    struct allot_err why;

    check_reliance(lint);
    if (defrag_is_dormant(lint->config, &why))
        lint_report_placed(lint, SEVERITY_WARNING, why.text);
    lint_pick_items(lint, KNOB_DAEMON_LIST, "HAD REPLICATION", &daemons);
    if (daemons.len > 0 && !lint_keeps_collector(lint))
        lint_report(lint, SEVERITY_WARNING, KNOB_DAEMON_LIST,
                    "unsupported: allotd does not fail over with HAD; take %s out",
                    buf_text(&daemons));
    if (config_bool(lint->config, KNOB_HTCONDOR_PROTOCOL) &&
        !config_bool(lint->config, KNOB_HTCONDOR_ENFORCE_MATCHES))
        lint_report(lint, SEVERITY_NOTE, KNOB_HTCONDOR_ENFORCE_MATCHES,
                    "without it a schedd fills the rest of a partitionable slot and reuses its "
                    "claims by itself, past quotas, ranks and held room");
    buf_free(&daemons);
}
