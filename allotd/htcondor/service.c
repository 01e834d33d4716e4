/* service.c - allotd's HTCondor side as a service: its parts, its knobs and its clock. */
#include <event2/event.h>
#include <math.h>
#include <unistd.h>

#include "allotd/htcondor/address_files.h"
#include "allotd/htcondor/ccb/ccb_client.h"
#include "allotd/htcondor/ccb/ccb_server.h"
#include "allotd/htcondor/collector/collector_dump.h"
#include "allotd/htcondor/collector/forwarder.h"
#include "allotd/htcondor/command/command_server.h"
#include "allotd/htcondor/command/session_store.h"
#include "allotd/htcondor/command_table.h"
#include "allotd/htcondor/common/family.h"
#include "allotd/htcondor/common/rpc.h"
#include "allotd/htcondor/mirror/poller.h"
#include "allotd/htcondor/presence.h"
#include "allotd/htcondor/schedd/job_search.h"
#include "allotd/htcondor/schedd/schedds.h"
#include "allotd/htcondor/shadow/shadow_pool.h"
#include "allotd/htcondor/startd/claim_worklife.h"
#include "allotd/htcondor/startd/drain_jobs.h"
#include "allotd/htcondor/tokens/token_requests.h"
#include "allotd/htcondor/udp/udp_server.h"
#include "allotd/server/condor_account.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/worker.h"
#include "config/daemon_role.h"
#include "proto/cedar/host_certificate.h"
#include "proto/cedar/own_address.h"
#include "proto/shadow_verbs.h"

#define SESSIONS_FILE "sessions.db"

enum {
    TICK_US = 100000,
    CHORES_S = 60,
};

/* What a config comes to. Both are NULL unless it needs them. */
struct setup {
    struct security *security;
    char *address;
};

static struct security *read_security(struct server *server, const struct config *config,
                                      struct allot_err *err)
{
    struct security *security;

    condor_account_use_root(true);
    if (config_bool(config, KNOB_HTCONDOR_PROTOCOL))
        host_certificate_bootstrap(config);
    security = security_create(config, server_store(server), err);
    condor_account_use_root(false);
    return security;
}

static int read_setup(struct server *server, const struct config *config, struct setup *setup,
                      struct allot_err *err)
{
    bool serves = config_bool(config, KNOB_HTCONDOR_PROTOCOL);
    bool shadows = config_string(config, KNOB_HTCONDOR_SHADOW_POOL) != NULL;

    *setup = (struct setup){ 0 };
    if (!serves && !shadows)
        return 0;
    if ((setup->security = read_security(server, config, err)) == NULL)
        return -1;
    if (serves && (setup->address = own_address(config, server_port(server), err)) == NULL) {
        security_destroy(setup->security);
        return -1;
    }
    return 0;
}

/* Without the file the pool still works, so its faults are only logged. */
static void open_session_store(struct htcondor *htcondor)
{
    char *path = server_state_path(htcondor->server, SESSIONS_FILE);
    struct allot_err err;

    htcondor->session_store = session_store_open(path, htcondor->server_security.sessions,
                                                 server_events(htcondor->server), &err);
    if (htcondor->session_store == NULL)
        log_error("sessions will not survive a restart: %s", err.text);
    free(path);
}

/* The shared port's address may change, as when it registers with a broker. */
static void follow_shared_port(struct htcondor *htcondor)
{
    char *address;

    if (!htcondor->is_serving ||
        invocation_shared_port_id(server_invocation(htcondor->server)) == NULL)
        return;
    address = address_behind_shared_port(htcondor);
    free(htcondor->address);
    htcondor->address = address;
}

/* Takes over the setup. Connections that are under way keep a security to go on with. */
static void apply_setup(struct htcondor *htcondor, struct setup setup)
{
    const struct config *config = server_config(htcondor->server);

    if (setup.security != NULL) {
        vec_foreach (warning, &setup.security->warnings)
            log_warning("%s", *warning);
        security_destroy(htcondor->security);
        htcondor->security = setup.security;
        htcondor->options.security = htcondor->server_security.security = setup.security;
        evtimer_add(htcondor->tick, &(struct timeval){ .tv_usec = TICK_US });
    }
    routing_configure(&htcondor->options.routing, config);
    free(htcondor->address);
    htcondor->address = setup.address;
    htcondor->is_serving = setup.address != NULL;
    htcondor->enforces_matches = config_bool(config, KNOB_HTCONDOR_ENFORCE_MATCHES);
    htcondor->options.timeout_s = (int)config_int(config, KNOB_NEGOTIATOR_TIMEOUT);
    follow_shared_port(htcondor);
    udp_server_configure(htcondor->udp_server);
    ccb_server_configure(htcondor->ccb_server);
    if (htcondor->is_serving) {
        address_file_write(htcondor);
        log_info("speaking HTCondor's protocol at %s, with the signing keys: %s", htcondor->address,
                 keyring_key_names(htcondor->security->keyring));
        presence_publish(htcondor);
        if (htcondor->session_store == NULL)
            open_session_store(htcondor);
    }
    schedds_configure(htcondor->schedds);
    forwarder_configure(htcondor->forwarder);
    shadow_configure(htcondor->shadow);
}

static void on_tick(evutil_socket_t fd, short what, void *context)
{
    struct htcondor *htcondor = context;
    double now = clock_steady();

    (void)fd;
    (void)what;
    if (server_leads(htcondor->server))
        claim_worklife_tick(htcondor->claim_worklife, now);
    schedds_tick(htcondor->schedds, now);
    ccb_server_tick(htcondor->ccb_server, now);
    forwarder_tick(htcondor->forwarder, now);
    shadow_tick(htcondor->shadow, now);
    if (htcondor->poller != NULL)
        poller_tick(htcondor->poller, now);
    if (htcondor->is_serving && now >= htcondor->next_chores_at) {
        htcondor->next_chores_at = now + CHORES_S;
        sessions_expire(htcondor->server_security.sessions, clock_epoch());
        follow_shared_port(htcondor);
        family_keep_alive(htcondor);
        presence_publish(htcondor);
    }
    if (htcondor->session_store != NULL)
        session_store_save(htcondor->session_store);
}

static struct htcondor *create(struct server *server)
{
    struct event_base *events = server_events(server);
    struct collection *collection = server_service(server, &collector_service);
    struct htcondor *htcondor = xmalloc(sizeof(*htcondor));
    struct buf instance = { 0 };

    *htcondor = (struct htcondor){
        .server = server,
        .store = server_store(server),
        .collection = collection,
        .collector = collection_collector(collection),
        .manager = server_manager(server),
        .resolver = worker_create(events),
        .evaluator = evaluator_create(),
        .token_requests = token_requests_create(),
        .options = { .events = events, .preparser = server_preparser(server) },
        .server_security = { .access = server_access(server), .sessions = sessions_create() },
        .ads_read_at = INFINITY,
        .tick = must_alloc(event_new(events, -1, EV_PERSIST, on_tick, htcondor)),
    };
    random_hex(&instance, INSTANCE_ID_LEN / 2);
    memcpy(htcondor->instance, instance.data, INSTANCE_ID_LEN);
    buf_free(&instance);
    return htcondor;
}

static void *start(struct server *server, struct allot_err *err)
{
    enum daemon_role role = daemon_role_of(server_config(server));
    struct htcondor *htcondor;
    struct setup setup;

    if (read_setup(server, server_config(server), &setup, err) < 0)
        return NULL;
    htcondor = create(server);
    htcondor->command_server = command_server_create(htcondor, served_commands(role));
    htcondor->udp_server = udp_server_create(htcondor);
    htcondor->ccb_server = ccb_server_create(htcondor);
    htcondor->ccb_client = ccb_client_create(htcondor);
    htcondor->options.routing.ccb = ccb_client_caller(htcondor->ccb_client);
    htcondor->claim_worklife = claim_worklife_create(htcondor);
    htcondor->schedds = schedds_create(htcondor);
    htcondor->job_searches = job_searches_create(htcondor);
    htcondor->drains = rpc_set_create(&htcondor->options);
    htcondor->keep_alives = rpc_set_create(&htcondor->options);
    drain_relay_set_startds(server_service(server, &drain_service), drain_jobs, htcondor);
    htcondor->forwarder = forwarder_create(htcondor);
    htcondor->shadow = shadow_create(htcondor);
    if (role == DAEMON_ROLE_NEGOTIATOR)
        htcondor->poller = poller_create(htcondor);
    family_admit(htcondor);
    negotiation_add_describer(server, presence_describe, htcondor);
    apply_setup(htcondor, setup);
    if (role == DAEMON_ROLE_MANAGER)
        collector_dump_take(htcondor);
    return htcondor;
}

static void quiesce(void *self)
{
    job_searches_destroy(((struct htcondor *)self)->job_searches);
}

static void stop(void *self)
{
    struct htcondor *htcondor = self;

    event_free(htcondor->tick);
    udp_server_destroy(htcondor->udp_server);
    command_server_destroy(htcondor->command_server);
    poller_destroy(htcondor->poller);
    shadow_destroy(htcondor->shadow);
    forwarder_destroy(htcondor->forwarder);
    rpc_set_destroy(htcondor->keep_alives, NULL);
    rpc_set_destroy(htcondor->drains, "allotd is stopping");
    schedds_destroy(htcondor->schedds);
    claim_worklife_destroy(htcondor->claim_worklife);
    ccb_client_destroy(htcondor->ccb_client);
    ccb_server_destroy(htcondor->ccb_server);
    worker_destroy(htcondor->resolver);
    session_store_close(htcondor->session_store);
    sessions_destroy(htcondor->server_security.sessions);
    security_destroy(htcondor->security);
    evaluator_destroy(htcondor->evaluator);
    token_requests_destroy(htcondor->token_requests);
    free(htcondor->address);
    free(htcondor);
}

static void *prepare(void *self, const struct config *next, struct allot_err *err)
{
    struct setup setup;

    if (read_setup(((struct htcondor *)self)->server, next, &setup, err) < 0)
        return NULL;
    return xmemdup(&setup, sizeof(setup));
}

static void commit(void *self, void *setup)
{
    struct htcondor *htcondor = self;

    htcondor->server_security.access = server_access(htcondor->server);
    apply_setup(htcondor, *(struct setup *)setup);
    command_server_review(htcondor->command_server);
    free(setup);
}

static void discard(void *prepared)
{
    struct setup *setup = prepared;

    security_destroy(setup->security);
    free(setup->address);
    free(setup);
}

static void lead_changed(void *self)
{
    struct htcondor *htcondor = self;

    if (!server_leads(htcondor->server))
        schedds_stand_by(htcondor->schedds);
    htcondor->expects_news = true;
}

static bool shed(void *self, size_t others)
{
    return command_server_shed(((struct htcondor *)self)->command_server, others);
}

static void adopt(void *self, int fd, const struct peer *origin)
{
    struct htcondor *htcondor = self;

    if (htcondor->is_serving) {
        command_server_adopt(htcondor->command_server, fd, origin);
        return;
    }
    server_counters(htcondor->server)->connections_refused++;
    log_refusal("refused %s: it does not speak TLS, and HTCONDOR_PROTOCOL is false",
                origin->address);
    close(fd);
}

static void handle_shadow(void *self, struct call *call)
{
    shadow_report(((struct htcondor *)self)->shadow, call);
}

static const struct verb verbs[] = {
    { .name = VERB_SHADOW, .needs = PERMIT_READ, .handle = handle_shadow },
    { 0 },
};

const struct service cedar_service = {
    .name = "htcondor",
    .verbs = verbs,
    .start = start,
    .quiesce = quiesce,
    .stop = stop,
    .prepare = prepare,
    .commit = commit,
    .abort = discard,
    .lead_changed = lead_changed,
    .adopt = adopt,
    .shed = shed,
};
