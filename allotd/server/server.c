#include "allotd/server/server.h"

#include <event2/event.h>
#include <string.h>
#include <unistd.h>

#include "accountant/ledger_file.h"
#include "allotd/server/condor_account.h"
#include "allotd/server/connections.h"
#include "allotd/server/lead_term.h"
#include "allotd/server/listener.h"
#include "allotd/server/own_certificates.h"
#include "allotd/server/services.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/process.h"
#include "config/daemon_role.h"
#include "config/log_knobs.h"
#include "proto/cedar/host_knobs.h"
#include "queue/queue.h"

enum {
    LOG_CHECK_S = 5
};

/* All that the core reads from a config. */
struct server_settings {
    struct config *config;
    struct access *access;
    struct credentials *credentials; /* until the connections take them over */
};

struct server {
    const struct invocation *invocation;
    char *name;
    struct server_settings settings;
    bool serves_tls;
    struct event_base *events;
    struct ad_store *store;
    struct preparser *preparser;
    char *state_dir;
    int state_lock;
    char *spool_dir;
    struct journal *journals[JOURNAL_COUNT];
    struct event *log_check;
    struct listener *listener;
    struct connections *connections;
    struct lead_term *term; /* NULL for a manager that is alone */
    struct services services;
    struct server_counters counters;
};

static const char *const restart_knobs[] = { KNOB_STATE_DIR,
                                             KNOB_JOB_SPOOL_DIR,
                                             KNOB_COLLECTOR_PORT,
                                             KNOB_NETWORK_INTERFACE,
                                             KNOB_PRIVATE_NETWORK_INTERFACE,
                                             KNOB_BIND_ALL_INTERFACES,
                                             KNOB_HTTP_PORT,
                                             KNOB_HTTP_ADDRESS,
                                             KNOB_NEGOTIATOR_NAME,
                                             KNOB_ACCOUNTANT_DATABASE_FILE,
                                             KNOB_ETCD_ENDPOINTS,
                                             KNOB_ETCD_PREFIX,
                                             KNOB_ETCD_CA_FILE,
                                             KNOB_ETCD_CERT,
                                             KNOB_ETCD_KEY,
                                             KNOB_ETCD_LEASE_DURATION,
                                             KNOB_ETCD_JOURNAL_MB };

static void settings_free(struct server_settings *settings)
{
    credentials_destroy(settings->credentials);
    access_destroy(settings->access);
    config_destroy(settings->config);
}

/* A config that was written for HTCondor has no certificates, and its pool needs none. */
static bool may_lack_tls(const struct server *server, const struct config *config)
{
    return !server->serves_tls && config_string(config, KNOB_TLS_MANAGER_CERT) == NULL &&
           config_is_set(config, KNOB_HTCONDOR_PROTOCOL) &&
           config_bool(config, KNOB_HTCONDOR_PROTOCOL);
}

/* Fills in the rest from the config. */
static int settings_derive(struct server_settings *settings, const struct server *server,
                           struct allot_err *err)
{
    if (config_validate(settings->config, err) < 0 || host_knobs_check(settings->config, err) < 0)
        return -1;
    settings->access = access_create(settings->config, err);
    if (settings->access == NULL)
        return -1;
    if (may_lack_tls(server, settings->config))
        return 0;
    settings->credentials = credentials_load(settings->config, CREDENTIALS_MANAGER, err);
    return settings->credentials != NULL ? 0 : -1;
}

static int settings_read_again(struct server_settings *next, const struct server *server,
                               struct allot_err *err)
{
    int rc = -1;

    condor_account_use_root(true);
    next->config =
        daemon_config_read(server->invocation->config, server->invocation->local_name, err);
    if (next->config != NULL &&
        daemon_role_of(next->config) != daemon_role_of(server_config(server)))
        config_fail(next->config, KNOB_ALLOTD_ROLE, err, "a change needs a restart");
    else if (next->config != NULL)
        rc = settings_derive(next, server, err);
    condor_account_use_root(false);
    return rc;
}

static struct credentials *take_credentials(struct server *server)
{
    struct credentials *credentials = server->settings.credentials;

    server->settings.credentials = NULL;
    server->serves_tls = credentials != NULL;
    return credentials;
}

static void warn_of_restart_knobs(const struct config *old, const struct config *next)
{
    for (size_t i = 0; i < ARRAY_SIZE(restart_knobs); i++) {
        const char *before = config_string(old, restart_knobs[i]);
        const char *after = config_string(next, restart_knobs[i]);

        if (strcmp(before != NULL ? before : "", after != NULL ? after : "") != 0)
            log_warning("the change of %s takes effect at the next start", restart_knobs[i]);
    }
}

int server_reload(struct server *server, struct allot_err *err)
{
    struct server_settings old = server->settings;
    struct server_settings next = { 0 };

    if (settings_read_again(&next, server, err) < 0 ||
        services_prepare(&server->services, next.config, err) < 0 ||
        log_knobs_apply(next.config, KNOB_ALLOTD_LOG, err) < 0) {
        services_abort(&server->services);
        /* A log that was rotated must be opened again even so. */
        log_knobs_apply(old.config, KNOB_ALLOTD_LOG, NULL);
        settings_free(&next);
        return -1;
    }
    warn_of_restart_knobs(old.config, next.config);
    server->settings = next;
    connections_reload(server->connections, take_credentials(server));
    services_commit(&server->services);
    settings_free(&old);
    return 0;
}

static void on_accepted(void *server, int fd, const struct sockaddr *from)
{
    connections_accept(((struct server *)server)->connections, fd, from);
}

static void on_log_check(evutil_socket_t fd, short what, void *server)
{
    const char *path = config_string(server_config(server), KNOB_ALLOTD_LOG);
    int64_t bytes_max = config_int(server_config(server), KNOB_MAX_ALLOTD_LOG);
    struct allot_err err;

    (void)fd;
    (void)what;
    if (path != NULL && bytes_max > 0 && log_rotate(path, bytes_max, &err) < 0)
        log_refusal("%s", err.text);
}

static char *choose_name(const struct invocation *invocation, const struct config *config)
{
    const char *host = config_string(config, KNOB_FULL_HOSTNAME);
    const char *name = invocation->name != NULL ? invocation->name
                       : invocation->local_name != NULL
                           ? invocation->local_name
                           : config_string(config, KNOB_NEGOTIATOR_NAME);

    if (host == NULL)
        host = "localhost";
    if (name == NULL || strcasecmp(name, host) == 0)
        return xstrdup(host);
    return strchr(name, '@') != NULL ? xstrdup(name) : xasprintf("%s@%s", name, host);
}

static int lock_state_dir(struct server *server, struct allot_err *err)
{
    server->state_lock = process_lock_dir(server->state_dir, 0700, err);
    return server->state_lock;
}

/* The log comes early, since under a master it is the only way to tell of a fault. */
static int start_in_role(struct server *server, struct allot_err *err)
{
    const struct config *config = server->settings.config;
    int rc;

    if (condor_account_enter(config, server->state_dir, err) < 0 ||
        log_knobs_apply(config, KNOB_ALLOTD_LOG, err) < 0 || lock_state_dir(server, err) < 0 ||
        own_certificates_make(config, err) < 0)
        return -1;
    condor_account_use_root(true);
    rc = settings_derive(&server->settings, server, err);
    condor_account_use_root(false);
    return rc;
}

static int start_alone(struct server *server, struct allot_err *err)
{
    if (settings_derive(&server->settings, server, err) < 0 || lock_state_dir(server, err) < 0)
        return -1;
    return log_knobs_apply(server->settings.config, KNOB_ALLOTD_LOG, err);
}

static int open_state(struct server *server, struct allot_err *err)
{
    static const struct {
        const char *file;
        const struct store_schema *schema;
    } files[JOURNAL_COUNT] = {
        [JOURNAL_QUEUE] = { "queue.db", &queue_schema },
        [JOURNAL_LEDGER] = { "ledger.db", &ledger_schema },
    };
    const char *spool_dir = config_string(server_config(server), KNOB_JOB_SPOOL_DIR);

    server->spool_dir = spool_dir != NULL ? xstrdup(spool_dir) : server_state_path(server, "spool");
    for (size_t i = 0; i < JOURNAL_COUNT; i++) {
        char *path = server_state_path(server, files[i].file);

        server->journals[i] = journal_open(path, files[i].schema, err);
        free(path);
        if (server->journals[i] == NULL)
            return -1;
    }
    return 0;
}

static int server_start(struct server *server, struct allot_err *err)
{
    const struct invocation *invocation = server->invocation;
    const struct config *config = server->settings.config =
        daemon_config_read(invocation->config, invocation->local_name, err);

    if (config == NULL)
        return -1;
    if (config_string(config, KNOB_STATE_DIR) == NULL)
        return config_fail(config, KNOB_STATE_DIR, err, "it must name a directory");
    server->state_dir = xstrdup(config_string(config, KNOB_STATE_DIR));
    if ((daemon_role_of(config) == DAEMON_ROLE_NONE ? start_alone : start_in_role)(server, err) < 0)
        return -1;
    server->name = choose_name(invocation, config);
    evtimer_add(server->log_check, &(struct timeval){ .tv_sec = LOG_CHECK_S });
    server->listener =
        listener_create(server->events, config, invocation, on_accepted, server, err);
    if (server->listener == NULL || open_state(server, err) < 0)
        return -1;
    server->connections = connections_create(server, take_credentials(server));
    if (config_string(config, KNOB_ETCD_ENDPOINTS) != NULL &&
        (server->term = lead_term_create(server, server->connections, server->journals, err)) ==
            NULL)
        return -1;
    return services_start(&server->services, server, err);
}

struct server *server_create(struct event_base *events, const struct invocation *invocation,
                             struct allot_err *err)
{
    struct server *server = xmalloc(sizeof(*server));

    *server = (struct server){
        .invocation = invocation,
        .events = events,
        .store = ad_store_create(),
        .state_lock = -1,
        .log_check = must_alloc(event_new(events, -1, EV_PERSIST, on_log_check, server)),
        .counters.started_at = clock_epoch(),
    };
    server->preparser = preparser_create(events, server->store);
    if (server_start(server, err) == 0)
        return server;
    /* condor_master throws standard error away. */
    if (inheritance_has_sockets(&invocation->inheritance))
        log_error("cannot start: %s", err->text);
    server_destroy(server);
    return NULL;
}

void server_destroy(struct server *server)
{
    services_tell(&server->services, quiesce);
    connections_destroy(server->connections);
    server->connections = NULL;
    services_stop(&server->services);
    lead_term_destroy(server->term);
    for (size_t i = 0; i < JOURNAL_COUNT; i++)
        journal_close(server->journals[i]);
    listener_destroy(server->listener);
    settings_free(&server->settings);
    preparser_destroy(server->preparser);
    ad_store_destroy(server->store);
    if (server->state_lock >= 0)
        close(server->state_lock);
    free(server->state_dir);
    free(server->spool_dir);
    event_free(server->log_check);
    free(server->name);
    free(server);
}

void *server_service(const struct server *server, const struct service *service)
{
    vec_foreach (running, &server->services.running) {
        if (running->service == service)
            return running->self;
    }
    return NULL;
}

struct services *server_services(struct server *server)
{
    return &server->services;
}

struct event_base *server_events(const struct server *server)
{
    return server->events;
}

struct preparser *server_preparser(const struct server *server)
{
    return server->preparser;
}

struct ad_store *server_store(const struct server *server)
{
    return server->store;
}

const struct config *server_config(const struct server *server)
{
    return server->settings.config;
}

const struct access *server_access(const struct server *server)
{
    return server->settings.access;
}

const struct invocation *server_invocation(const struct server *server)
{
    return server->invocation;
}

const char *server_name(const struct server *server)
{
    return server->name;
}

char *server_state_path(const struct server *server, const char *name)
{
    return path_join(server->state_dir, name);
}

const char *server_spool_dir(const struct server *server)
{
    return server->spool_dir;
}

struct lead_term *server_lead_term(const struct server *server)
{
    return server->term;
}

const char *server_standby_reason(const struct server *server)
{
    return server->term != NULL ? lead_term_standby_reason(server->term) : NULL;
}

bool server_leads(const struct server *server)
{
    return server_standby_reason(server) == NULL;
}

bool server_is_paired(const struct server *server)
{
    return server->term != NULL;
}

bool server_redirects(const struct server *server, struct call *call)
{
    const char *reason = server_standby_reason(server);

    if (reason != NULL)
        call_redirect(call, reason);
    return reason != NULL;
}

struct journal *server_journal(const struct server *server, enum journal_name name)
{
    return server->journals[name];
}

uint16_t server_port(const struct server *server)
{
    return listener_port(server->listener);
}

struct link *server_node(const struct server *server, const char *node)
{
    return server->connections != NULL ? connections_node(server->connections, node) : NULL;
}

struct server_counters *server_counters(struct server *server)
{
    return &server->counters;
}
