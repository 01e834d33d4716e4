#include "config/daemon_role.h"

#include "config/assign.h"
#include "config/inspect.h"

#define SITE_CONFIG "/etc/condor/condor_config"
#define ALL_SUBSYSTEMS "NEGOTIATOR COLLECTOR SCHEDD DEFRAG"
#define STATE_DIRS "$(LOCAL_DIR)/lib/condor-allot"

static const struct {
    const char *name;
    const char *subsystems; /* a prefix of another daemon on the host must not count */
} roles[] = {
    [DAEMON_ROLE_NONE] = { "none", ALL_SUBSYSTEMS },
    [DAEMON_ROLE_SHADOW] = { "shadow", "NEGOTIATOR DEFRAG" },
    [DAEMON_ROLE_NEGOTIATOR] = { "negotiator", "NEGOTIATOR DEFRAG" },
    [DAEMON_ROLE_MANAGER] = { "manager", "NEGOTIATOR COLLECTOR DEFRAG" },
};

enum role_set {
    AS_SHADOW = 1 << DAEMON_ROLE_SHADOW,
    AS_NEGOTIATOR = 1 << DAEMON_ROLE_NEGOTIATOR,
    AS_MANAGER = 1 << DAEMON_ROLE_MANAGER,
    BESIDE_A_COLLECTOR = AS_SHADOW | AS_NEGOTIATOR,
    IN_ANY_ROLE = AS_SHADOW | AS_NEGOTIATOR | AS_MANAGER,
};

struct role_value {
    enum role_set roles;
    const char *knob;
    const char *value;
};

/* For knobs that the site has not set. */
static const struct role_value defaults[] = {
    { AS_SHADOW, KNOB_HTCONDOR_SHADOW_POOL, "$(COLLECTOR_HOST) $(FULL_HOSTNAME)" },
    { AS_SHADOW, KNOB_STATE_DIR, STATE_DIRS "/$(LOCALNAME).shadow" },
    { AS_SHADOW, KNOB_ALLOTD_LOG, "$(LOG)/AllotShadowLog" },
    { AS_NEGOTIATOR | AS_MANAGER, KNOB_STATE_DIR, STATE_DIRS "/$(LOCALNAME)" },
    { AS_NEGOTIATOR | AS_MANAGER, KNOB_ACCOUNTANT_DATABASE_FILE, "$(SPOOL)/Accountantnew.log" },
    { AS_NEGOTIATOR, KNOB_ALLOTD_LOG, "$(NEGOTIATOR_LOG)" },
    { AS_NEGOTIATOR, KNOB_NEGOTIATOR_RESTART_WAIT, "20" },
    { AS_MANAGER, KNOB_ALLOTD_LOG, "$(COLLECTOR_LOG)" },
    { IN_ANY_ROLE, KNOB_BIND_ALL_INTERFACES, "true" },
    { IN_ANY_ROLE, KNOB_MAX_ALLOTD_LOG, "10485760" },
    { IN_ANY_ROLE, KNOB_TLS_CA_FILE, "$(STATE_DIR)/tls/ca.pem" },
    { IN_ANY_ROLE, KNOB_TLS_MANAGER_CERT, "$(STATE_DIR)/tls/manager.pem" },
    { IN_ANY_ROLE, KNOB_TLS_CLIENT_CERT, "$(STATE_DIR)/tls/admin.pem" },
};

/* Whatever the site has set: most of these are meant for its collector or its schedd. */
static const struct role_value overrides[] = {
    { AS_SHADOW, KNOB_HTCONDOR_PROTOCOL, "false" },
    { AS_SHADOW, KNOB_ETCD_ENDPOINTS, "" },
    { AS_NEGOTIATOR | AS_MANAGER, KNOB_HTCONDOR_PROTOCOL, "true" },
    { BESIDE_A_COLLECTOR, KNOB_COLLECTOR_REQUIREMENTS, "" },
    { BESIDE_A_COLLECTOR, KNOB_CLASSAD_LIFETIME, "1000000000" }, /* a copy goes when its ad does */
    { BESIDE_A_COLLECTOR, KNOB_CONDOR_VIEW_HOST, "" },
    { BESIDE_A_COLLECTOR, KNOB_ABSENT_REQUIREMENTS, "" },
    { BESIDE_A_COLLECTOR, KNOB_COLLECTOR_PERSISTENT_AD_LOG, "" },
    { BESIDE_A_COLLECTOR, "JOB_TRANSFORM_NAMES", "" },
    { BESIDE_A_COLLECTOR, "SUBMIT_REQUIREMENT_NAMES", "" },
    { BESIDE_A_COLLECTOR, KNOB_ENABLE_CCB_SERVER, "false" },
    { BESIDE_A_COLLECTOR, KNOB_WANT_UDP_COMMAND_SOCKET, "false" },
    { BESIDE_A_COLLECTOR, KNOB_COLLECTOR_BOOTSTRAP_SSL_CERTIFICATE, "false" },
};

enum daemon_role daemon_role_of(const struct config *config)
{
    return (enum daemon_role)config_choice(config, KNOB_ALLOTD_ROLE);
}

const char *daemon_role_name(enum daemon_role role)
{
    return roles[role].name;
}

const char *site_config_path(const char *given)
{
    const char *named = given != NULL ? given : getenv("CONDOR_CONFIG");

    return named != NULL && named[0] != '\0' ? named : SITE_CONFIG;
}

char *collector_dump_path(const struct config *config)
{
    const char *spool = config_string(config, KNOB_SPOOL);

    return xasprintf("%s/collector_dump.ads", spool != NULL ? spool : "");
}

bool knob_is_from_role(const struct config *config, const char *name)
{
    return strcmp(config_origin(config, name), KNOB_ALLOTD_ROLE) == 0;
}

/* Under the first prefix, where nothing can hide it. */
static void assign(struct config *config, const char *knob, const char *value)
{
    char *name = xasprintf("%s.%s", config_subsystems(config)->items[0], knob);

    config_assign(config,
                  &(struct statement){ .name = name, .value = value, .origin = KNOB_ALLOTD_ROLE },
                  NULL);
    free(name);
}

/* Whether the site set it for this local name or process, and not for every negotiator. */
static bool is_own(const struct config *config, const char *knob)
{
    const struct setting *setting = config_setting(config, knob);
    const char *local_name = config_subsystems(config)->items[0];

    if (setting == NULL || knob_is_from_role(config, knob))
        return false;
    return (text_starts_folded(setting->name, local_name) &&
            setting->name[strlen(local_name)] == '.') ||
           strcmp(setting->origin, "environment") == 0 ||
           strcasestr(buf_text(&setting->raw), "$(LOCALNAME)") != NULL;
}

/* A second negotiator must not share a file or a port with the first. */
static void set_apart(struct config *config)
{
    if (!is_own(config, KNOB_ACCOUNTANT_DATABASE_FILE) && !is_own(config, KNOB_SPOOL))
        assign(config, KNOB_ACCOUNTANT_DATABASE_FILE, "");
    if (knob_is_from_role(config, KNOB_ALLOTD_LOG) && !is_own(config, "NEGOTIATOR_LOG"))
        assign(config, KNOB_ALLOTD_LOG, "$(NEGOTIATOR_LOG).$(LOCALNAME)");
    if (!is_own(config, KNOB_HTTP_PORT))
        assign(config, KNOB_HTTP_PORT, "0");
    if (!is_own(config, KNOB_ALLOTD_DEFRAG))
        assign(config, KNOB_ALLOTD_DEFRAG, "false");
}

static void apply_role(struct config *config, enum daemon_role role, bool has_local_name)
{
    if (daemon_role_of(config) != role)
        assign(config, KNOB_ALLOTD_ROLE, roles[role].name);
    for (const struct role_value *row = defaults; row < defaults + ARRAY_SIZE(defaults); row++) {
        if ((row->roles & 1U << role) != 0 && config_setting(config, row->knob) == NULL)
            assign(config, row->knob, row->value);
    }
    for (const struct role_value *row = overrides; row < overrides + ARRAY_SIZE(overrides); row++) {
        if ((row->roles & 1U << role) != 0)
            assign(config, row->knob, row->value);
    }
    if (has_local_name && role == DAEMON_ROLE_NEGOTIATOR)
        set_apart(config);
}

static struct config *read_under(const char *subsystems, const char *given, const char *local_name,
                                 struct allot_err *err)
{
    char *prefixes = xasprintf("%s %s", local_name != NULL ? local_name : "", subsystems);
    struct config *config = config_read_site(given, prefixes, false, err);

    free(prefixes);
    return config;
}

struct config *daemon_config_read_as(enum daemon_role role, const char *given,
                                     const char *local_name, struct allot_err *err)
{
    struct config *config = read_under(roles[role].subsystems, given, local_name, err);

    if (config != NULL)
        apply_role(config, role, local_name != NULL);
    return config;
}

struct config *daemon_config_read(const char *given, const char *local_name, struct allot_err *err)
{
    struct config *config = read_under(ALL_SUBSYSTEMS, given, local_name, err);
    enum daemon_role role;

    if (config == NULL || config_validate_knob(config, KNOB_ALLOTD_ROLE, err) < 0) {
        config_destroy(config);
        return NULL;
    }
    role = daemon_role_of(config);
    if (role == DAEMON_ROLE_NONE)
        return config;
    /* The prefixes decide what conditions and macros come to, so the files are read again. */
    config_destroy(config);
    return daemon_config_read_as(role, given, local_name, err);
}

strvec collector_hosts(const struct config *config)
{
    const char *preferred = config_string(config, KNOB_COLLECTOR_HOST_FOR_NEGOTIATOR);
    strvec hosts = config_list(config, KNOB_COLLECTOR_HOST);

    vec_foreach (host, &hosts) {
        char *given = *host;
        struct span name = { given, strcspn(given, ":?") };
        bool is_preferred = preferred != NULL && span_equals_folded(name, preferred);

        if (given[name.len] != ':' && given[0] != '<') {
            *host = xasprintf("%.*s:%d%s", SPAN_ARGS(name),
                              (int)config_int(config, KNOB_COLLECTOR_PORT), given + name.len);
            free(given);
        }
        if (is_preferred) {
            given = *host;
            *host = hosts.items[0];
            hosts.items[0] = given;
        }
    }
    return hosts;
}
