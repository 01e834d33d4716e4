/* security_checks.c - settings under which allotd would keep out daemons that HTCondor lets in. */
#include "cli/lint/checks.h"
#include "proto/cedar/security.h"
#include "proto/level_knob.h"

#define UNSUPPORTED_METHODS "KERBEROS SCITOKEN* MUNGE GSI NTSSPI CLAIMTOBE FS_REMOTE"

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
        has_others = lint_pick_items(lint, *name, UNSUPPORTED_METHODS, &methods);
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

static void check_netgroups(struct lint *lint)
{
    strvec names = config_names(lint->config);

    vec_foreach (name, &names) {
        struct buf groups = { 0 };

        if (lint_fits_any("ALLOW_*", *name))
            lint_pick_items(lint, *name, "+*", &groups);
        if (groups.len > 0)
            lint_report(lint, SEVERITY_WARNING, *name,
                        "unsupported: allotd admits nobody by a netgroup; list the members of %s",
                        groups.data);
        buf_free(&groups);
    }
    strvec_free(&names);
}

static bool is_htcondors(const struct config *config)
{
    return config_is_set(config, KNOB_DAEMON_LIST) || config_bool(config, KNOB_HTCONDOR_PROTOCOL);
}

static struct knob_name startds_knob(const struct config *config, struct level_knobs kind)
{
    return level_knob(config, kind, permission_name(PERMIT_ADVERTISE_STARTD));
}

/* The two ways in which a pool's startds are admitted today, and would not be by allotd. */
static void check_startds(struct lint *lint)
{
    const struct config *config = lint->config;
    struct knob_name allow =
        startds_knob(config, (struct level_knobs){ KNOB_ALLOW_, "", SUBSYSTEM_COLLECTOR });
    struct knob_name stated =
        startds_knob(config, (struct level_knobs){ KNOB_SEC_, "_AUTHENTICATION", NULL });
    struct buf pool_users = { 0 }, anywhere = { 0 }, named = { 0 };
    struct sec_policy policy;

    if (sec_policy_read(config, SUBSYSTEM_COLLECTOR, permission_name(PERMIT_ADVERTISE_STARTD),
                        &policy, NULL) < 0)
        return;
    if (lint_pick_items(lint, allow.text, "*@*", &named) && !policy.is_host_based &&
        !policy.needs_handshake && config_string(config, stated.text) == NULL &&
        is_htcondors(config))
        lint_report(
            lint, SEVERITY_WARNING, allow.text,
            "HTCondor admits its hosts without authentication, and allotd does not; if the pool "
            "relies on that, say so with SEC_DEFAULT_AUTHENTICATION = OPTIONAL");
    lint_pick_items(lint, allow.text, "condor_pool@*", &pool_users);
    lint_pick_items(lint, allow.text, "condor*@[*]* condor*@password* [*] [*]/* [*]@[*]*",
                    &anywhere);
    if ((method_list_bits(&policy.methods) & AUTH_PASSWORD) != 0 && pool_users.len > 0 &&
        anywhere.len == 0)
        lint_report(
            lint, SEVERITY_WARNING, allow.text,
            "with PASSWORD, daemons of 23.9 and later tell allotd that they are " POOL_IDENTITY
            "; add that beside %s",
            pool_users.data);
    buf_free(&pool_users);
    buf_free(&anywhere);
    buf_free(&named);
}

struct macro_trace {
    const struct config *config;
    const char *found; /* the first of the knobs that `allot init` sets anew */
};

static const char *trace_macro(void *context, const char *name)
{
    static const char *const moved[] = { KNOB_COLLECTOR_HOST, KNOB_COLLECTOR_PORT };
    struct macro_trace *trace = context;

    for (size_t i = 0; i < ARRAY_SIZE(moved); i++) {
        if (trace->found == NULL && strcasecmp(name, moved[i]) == 0)
            trace->found = moved[i];
    }
    return config_raw(trace->config, name);
}

/* A client shows only a token whose issuer is the server's TRUST_DOMAIN, letter for letter. */
static void check_trust_domain(struct lint *lint)
{
    const struct config *config = lint->config;
    const char *domain = config_string(config, KNOB_TRUST_DOMAIN);
    struct macro_trace trace = { config, NULL };
    struct macro_scope scope = { .lookup = trace_macro, .context = &trace };
    strvec unused = { 0 };
    struct buf expanded = { 0 };
    struct keyring *keyring;
    const char *issuer;

    /* Without this certificate the config is the site's own, and nothing in it has moved. */
    if (domain == NULL || config_string(config, KNOB_TLS_MANAGER_CERT) == NULL)
        return;
    macro_expand(&scope, span_of(config_raw(config, KNOB_TRUST_DOMAIN)), &expanded, NULL);
    keyring = keyring_load(config, lint->store, &unused);
    issuer = keyring_other_issuer(keyring, domain);
    if (issuer != NULL)
        lint_report(
            lint, SEVERITY_WARNING, KNOB_TRUST_DOMAIN,
            "it is %s, but this machine's tokens were issued by %s; if the pool's were too, "
            "set it to that, or no daemon will show its token",
            domain, issuer);
    else if (trace.found != NULL)
        lint_report(lint, SEVERITY_WARNING, KNOB_TRUST_DOMAIN,
                    "it follows %s, which `allot init` sets anew, and is now %s; set it to what "
                    "`condor_config_val TRUST_DOMAIN` prints, or no daemon will show its token",
                    trace.found, domain);
    keyring_destroy(keyring);
    strvec_free(&unused);
    buf_free(&expanded);
}

void check_security(struct lint *lint)
{
    if (!lint_keeps_collector(lint)) {
        check_methods(lint);
        check_startds(lint);
    }
    check_netgroups(lint);
    check_trust_domain(lint);
}
