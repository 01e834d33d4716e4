/* htcondor_pool.c - values that matter when allotd is the central manager of HTCondor's daemons. */
#include "cli/lint/checks.h"
#include "config/daemon_list.h"

#define UNSUPPORTED_METHODS "KERBEROS SCITOKEN* MUNGE GSI NTSSPI CLAIMTOBE FS_REMOTE"

/* Appends the items of the knob's list that fit, and returns whether any other is left. */
static bool pick_items(const struct lint *lint, const char *knob, const char *patterns,
                       struct buf *picked)
{
    strvec items = config_list(lint->config, knob);
    bool has_others = false;

    vec_foreach (item, &items) {
        if (lint_fits_any(patterns, *item))
            buf_printf(picked, "%s%s", picked->len > 0 ? ", " : "", *item);
        else
            has_others = true;
    }
    strvec_free(&items);
    return has_others;
}

static void check_methods(struct lint *lint)
{
    strvec names = config_names(lint->config);
    struct map told = { .ignore_case = true };

    vec_foreach (name, &names) {
        struct buf methods = { 0 };
        bool has_others;

        if (!lint_fits_any("SEC_*_AUTHENTICATION_METHODS", *name) ||
            text_starts_folded(*name, "SEC_CLIENT_") ||
            config_setting(lint->config, *name)->from_template)
            continue;
        has_others = pick_items(lint, *name, UNSUPPORTED_METHODS, &methods);
        if (methods.len > 0 && (!has_others || !map_has(&told, buf_text(&methods))))
            lint_report(lint, SEVERITY_WARNING, *name, "unsupported: allotd refuses %s; %s",
                        buf_text(&methods),
                        has_others
                            ? "check that each client has one of the other methods"
                            : "add TOKEN, PASSWORD or SSL, or nobody can authenticate to it");
        map_entry(&told, buf_text(&methods));
        buf_free(&methods);
    }
    map_free(&told, NULL);
    strvec_free(&names);
}

void check_htcondor_pool(struct lint *lint)
{
    struct buf daemons = { 0 };
    struct allot_err why;

    check_methods(lint);
    if (defrag_is_dormant(lint->config, &why))
        lint_report_placed(lint, SEVERITY_WARNING, why.text);
    pick_items(lint, KNOB_DAEMON_LIST, "HAD REPLICATION", &daemons);
    if (daemons.len > 0)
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
