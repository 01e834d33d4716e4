#include "cli/lint/start_faults.h"

#include <openssl/ssl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "config/daemon_role.h"
#include "manager/manager_config.h"
#include "proto/cedar/host_knobs.h"
#include "proto/cedar/own_address.h"
#include "proto/cedar/security.h"
#include "proto/etcd/etcd_settings.h"
#include "proto/interfaces.h"
#include "proto/tls/credentials.h"
#include "proto/tls/https_context.h"
#include "queue/rules.h"

struct start_trial {
    const struct config *config;
    struct ad_store *store;
    strvec *warnings;
};

typedef int start_step(const struct start_trial *trial, struct allot_err *err);

static int try_policy(const struct start_trial *trial, struct allot_err *err)
{
    struct manager_config *read = manager_config_read(trial->config, trial->store, err);
    int rc = read != NULL ? 0 : -1;

    manager_config_destroy(read);
    return rc;
}

static int try_queue(const struct start_trial *trial, struct allot_err *err)
{
    struct queue_rules *rules = queue_rules_create(trial->config, trial->store, err);
    int rc = rules != NULL ? 0 : -1;

    queue_rules_destroy(rules);
    return rc;
}

static int try_access(const struct start_trial *trial, struct allot_err *err)
{
    struct access *access = access_create(trial->config, err);
    int rc = access != NULL ? 0 : -1;

    access_destroy(access);
    return rc;
}

static int try_etcd(const struct start_trial *trial, struct allot_err *err)
{
    struct etcd_settings *settings;

    if (config_string(trial->config, KNOB_ETCD_ENDPOINTS) == NULL)
        return 0;
    if ((settings = etcd_settings_read(trial->config, NULL, err)) == NULL)
        return -1;
    etcd_settings_destroy(settings);
    return 0;
}

static int try_hosts(const struct start_trial *trial, struct allot_err *err)
{
    return host_knobs_check(trial->config, err);
}

/* A site checks its config before it turns the protocol on, and wants to hear of these then. */
static int try_security(const struct start_trial *trial, struct allot_err *err)
{
    struct security *security = security_create(trial->config, trial->store, err);

    if (security != NULL) {
        vec_foreach (warning, &security->warnings)
            vec_push(trial->warnings, xstrdup(*warning));
        security_destroy(security);
        return 0;
    }
    if (config_bool(trial->config, KNOB_HTCONDOR_PROTOCOL) ||
        config_string(trial->config, KNOB_HTCONDOR_SHADOW_POOL) != NULL)
        return -1;
    vec_push(trial->warnings,
             xasprintf("%s (it stops allotd once HTCondor's protocol is on)", err->text));
    return 0;
}

/* Those that a role gives are made at the first start. */
static int try_certificates(const struct start_trial *trial, struct allot_err *err)
{
    const struct config *config = trial->config;
    struct credentials *credentials;
    struct allot_err cause;

    if (config_string(config, KNOB_TLS_MANAGER_CERT) == NULL ||
        knob_is_from_role(config, KNOB_TLS_MANAGER_CERT))
        return 0;
    credentials = credentials_load(config, CREDENTIALS_MANAGER, &cause);
    if (credentials == NULL)
        return config_fail(config, KNOB_TLS_MANAGER_CERT, err, "%s", cause.text);
    credentials_destroy(credentials);
    return 0;
}

static int try_http(const struct start_trial *trial, struct allot_err *err)
{
    const char *address = config_string(trial->config, KNOB_HTTP_ADDRESS);
    SSL_CTX *tls;

    if (config_int(trial->config, KNOB_HTTP_PORT) == 0)
        return 0;
    if (address == NULL || !address_is_local(address))
        return config_fail(trial->config, KNOB_HTTP_ADDRESS, err,
                           "expected an IPv4 or IPv6 address of this machine");
    if (https_context_load(trial->config, &tls, err) < 0)
        return -1;
    SSL_CTX_free(tls);
    return 0;
}

static int try_addresses(const struct start_trial *trial, struct allot_err *err)
{
    const struct config *config = trial->config;
    addressvec addresses = interfaces_to_bind(config, DEFAULT_PORT);
    bool can_listen = false;
    struct allot_err cause;
    char *own;

    vec_foreach (address, &addresses)
        can_listen = can_listen || address_is_local(address->host);
    vec_free(&addresses);
    if (!can_listen)
        return config_fail(config, KNOB_NETWORK_INTERFACE, err,
                           "it names no address of this machine");
    if (!config_bool(config, KNOB_HTCONDOR_PROTOCOL))
        return 0;
    own = own_address(config, DEFAULT_PORT, &cause);
    if (own == NULL)
        return config_fail(config, KNOB_HTCONDOR_PROTOCOL, err, "%s", cause.text);
    free(own);
    return 0;
}

static bool is_directory(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* allotd makes its STATE_DIR, and before it opens its log. */
static int try_directories(const struct start_trial *trial, struct allot_err *err)
{
    const char *state = config_string(trial->config, KNOB_STATE_DIR);
    const char *log = config_string(trial->config, KNOB_ALLOTD_LOG);
    char *log_dir;
    int rc = 0;

    if (state == NULL || (stat(state, &(struct stat){ 0 }) == 0 && !is_directory(state)))
        return config_fail(trial->config, KNOB_STATE_DIR, err, "it must name a directory");
    /* A role's log is where the site's daemons have theirs. */
    if (log == NULL || knob_is_from_role(trial->config, KNOB_ALLOTD_LOG))
        return 0;
    log_dir = path_dir(log);
    if (is_directory(log) || !(is_directory(log_dir) || text_starts(state, log_dir)))
        rc = config_fail(trial->config, KNOB_ALLOTD_LOG, err,
                         "it must name a file in a directory that exists");
    free(log_dir);
    return rc;
}

/* Else it is a node's, a user's, or a policy on its own. */
static bool is_for_allotd(const struct config *config)
{
    return config_string(config, KNOB_TLS_MANAGER_CERT) != NULL ||
           config_bool(config, KNOB_HTCONDOR_PROTOCOL);
}

void start_faults(const struct config *config, struct ad_store *store, strvec *faults,
                  strvec *warnings)
{
    static const struct {
        start_step *run;
        bool asks_the_machine;
    } steps[] = {
        { try_policy, false },      { try_queue, false }, { try_access, false },
        { try_hosts, false },       { try_etcd, true },   { try_security, false },
        { try_certificates, true }, { try_http, true },   { try_addresses, true },
        { try_directories, true },
    };
    const struct start_trial trial = { config, store, warnings };
    struct allot_err err;

    if (config_validate(config, &err) < 0) {
        vec_push(faults, xstrdup(err.text));
        return;
    }
    for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
        if ((!steps[i].asks_the_machine || is_for_allotd(config)) && steps[i].run(&trial, &err) < 0)
            vec_push(faults, xstrdup(err.text));
    }
}
