#include "daemon/connections.h"

#include <bsd/sys/queue.h>
#include <event2/event.h>
#include <openssl/ssl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "daemon/services.h"
#include "daemon/worker.h"
#include "proto/address.h"

enum {
    RESERVED_DESCRIPTORS = 64, /* for databases, logs and users' files */
    CONNECTIONS_PER_PERSON_MAX = 500,
    FILE_CHECK_S = 1,
    REVIEW_S = 24 * 3600,
};

enum stage {
    STAGE_STRANGER,  /* before its first byte, or in the handshake */
    STAGE_RESOLVING, /* the resolver's thread has it */
    STAGE_TRUSTED,
    STAGE_COUNT,
};

struct connection {
    TAILQ_ENTRY(connection) entry;
    struct connections *all;
    enum stage stage;
    struct link *link;       /* once it is known to speak TLS */
    struct arrival *arrival; /* until then */
};

struct arrival {
    int fd;
    struct event *first_byte;
    struct peer origin;
};

struct connections {
    struct server *server;
    struct server_counters *counters;
    struct credentials *credentials;
    struct link_options options;
    TAILQ_HEAD(, connection) stages[STAGE_COUNT]; /* oldest first */
    uint64_t open_max;
    struct map nodes;  /* a name to its struct link */
    struct map people; /* a principal to the size_t that counts its connections */
    struct worker *resolver;
    struct event *file_check;
    struct event *review;
};

static void enter_stage(struct connection *connection, enum stage stage)
{
    TAILQ_REMOVE(&connection->all->stages[connection->stage], connection, entry);
    TAILQ_INSERT_TAIL(&connection->all->stages[stage], connection, entry);
    connection->stage = stage;
}

static void end_arrival(struct connection *connection)
{
    if (connection->arrival == NULL)
        return;
    event_free(connection->arrival->first_byte);
    free(connection->arrival);
    connection->arrival = NULL;
}

static void forget(struct connection *connection)
{
    TAILQ_REMOVE(&connection->all->stages[connection->stage], connection, entry);
    connection->all->counters->connections_open--;
    end_arrival(connection);
    free(connection);
}

static void count_refusal(struct connections *all, const char *address, const char *why)
{
    all->counters->connections_refused++;
    log_refusal("refused a connection from %s: %s", address, why);
}

static void drop(struct connection *connection, const char *why)
{
    int fd;

    if (connection->link != NULL) {
        link_destroy(connection->link, why);
        return;
    }
    if (why != NULL)
        count_refusal(connection->all, connection->arrival->origin.address, why);
    fd = connection->arrival->fd;
    forget(connection);
    close(fd);
}

static void remove_node(struct connections *all, const char *name)
{
    map_remove(&all->nodes, name);
    all->counters->nodes_connected = map_count(&all->nodes);
    services_tell(server_services(all->server), node_disconnected, name);
}

static void add_node(struct connections *all, struct link *link)
{
    const struct peer *peer = link_peer(link);
    struct link *older = map_get(&all->nodes, peer->name);

    if (older != NULL) {
        log_warning("node %s has connected again, from %s", peer->name, peer->address);
        link_close(older, "another node has connected with the same name");
        remove_node(all, link_peer(older)->name);
    }
    log_info("node %s connected from %s", peer->name, peer->address);
    map_put(&all->nodes, peer->name, link);
    all->counters->nodes_connected = map_count(&all->nodes);
    services_tell(server_services(all->server), node_connected, peer->name, link);
}

static size_t *connections_of(struct connections *all, const struct peer *peer)
{
    struct map_entry *entry = map_entry(&all->people, peer->principal);

    if (entry->value == NULL)
        entry->value = xcalloc(1, sizeof(size_t));
    return entry->value;
}

static int grant(struct connections *all, struct link *link, struct allot_err *err)
{
    struct peer *peer = link_peer(link);

    peer->permissions = access_granted(server_access(all->server), peer);
    if (peer->role == ROLE_NODE && !peer_may(peer, PERMIT_ADVERTISE_STARTD))
        return err_set(err, "permission denied: %s lacks ADVERTISE_STARTD at %s", peer->principal,
                       peer->address);
    return 0;
}

static void warn_of_expiry(struct link *link)
{
    struct allot_err warning;

    if (link_peer(link)->role == ROLE_NODE && link_check_expiry(link, &warning) < 0)
        log_warning("node %s: %s", link_peer(link)->name, warning.text);
}

static void greet(const struct connections *all, struct link *link)
{
    const char *domain = config_string(server_config(all->server), "UID_DOMAIN");
    struct ad_builder *fields = ad_begin(all->options.store);

    ad_set_string(fields, "Name", link_peer(link)->name);
    ad_set_string(fields, "Role", role_name(link_peer(link)->role));
    ad_set_string(fields, "Version", PACKAGE_VERSION);
    ad_set_string(fields, "UidDomain", domain != NULL ? domain : "");
    link_greet(link, fields);
}

static void on_opened(void *context, struct link *link)
{
    struct connection *connection = context;
    struct connections *all = connection->all;
    const struct peer *peer = link_peer(link);
    struct allot_err err;

    if (grant(all, link, &err) < 0) {
        link_close(link, err.text);
        return;
    }
    if (*connections_of(all, peer) >= CONNECTIONS_PER_PERSON_MAX) {
        err_set(&err, "%s has %d connections already", peer->principal, CONNECTIONS_PER_PERSON_MAX);
        link_close(link, err.text);
        return;
    }
    ++*connections_of(all, peer);
    enter_stage(connection, STAGE_TRUSTED);
    greet(all, link);
    warn_of_expiry(link);
    if (peer->role == ROLE_NODE)
        add_node(all, link);
}

static void on_called(void *context, struct call *call)
{
    struct connections *all = ((struct connection *)context)->all;

    services_dispatch(server_services(all->server), call, all->counters);
}

static void on_drained(void *context, struct link *link)
{
    services_tell(server_services(((struct connection *)context)->all->server), link_drained, link);
}

static void on_closed(void *context, struct link *link, const char *why)
{
    struct connection *connection = context;
    struct connections *all = connection->all;
    const struct peer *peer = link_peer(link);

    if (connection->stage != STAGE_TRUSTED) {
        count_refusal(all, peer->address, why);
        forget(connection);
        return;
    }
    if (map_get(&all->nodes, peer->name) == link) {
        log_info("node %s disconnected: %s", peer->name, why);
        remove_node(all, peer->name);
    } else {
        log_debug("%s at %s disconnected: %s", peer->principal, peer->address, why);
    }
    services_tell(server_services(all->server), link_closed, link);
    if (--*connections_of(all, peer) == 0)
        free(map_remove(&all->people, peer->principal));
    forget(connection);
}

static const struct link_handlers handlers = { on_opened, on_called, on_drained, on_closed };

/* An open link keeps its name and role, so a peer for which they would change must reconnect. */
static void judge_again(struct connections *all, struct link *link)
{
    struct peer before = *link_peer(link);
    struct allot_err err;
    int rc = link_identify(link, &err);

    if (rc == 0 && link_peer(link)->role != before.role)
        rc = err_set(&err, "the certificate's role has changed");
    *link_peer(link) = before;
    if (rc < 0 || grant(all, link, &err) < 0) {
        log_warning("dropping %s at %s: %s", before.principal, before.address, err.text);
        link_close(link, err.text);
    }
}

static void judge_all(struct connections *all, bool warns)
{
    struct connection *connection;
    struct allot_err warning;

    if (credentials_check_expiry(all->credentials, clock_epoch(), &warning) < 0)
        log_warning("%s", warning.text);
    TAILQ_FOREACH (connection, &all->stages[STAGE_TRUSTED], entry) {
        judge_again(all, connection->link);
        if (warns)
            warn_of_expiry(connection->link);
    }
}

static void refresh_credentials(struct connections *all)
{
    struct allot_err err;
    int rc = credentials_refresh(all->credentials, &err);

    if (rc < 0) {
        log_error("keeping the old certificates: %s", err.text);
    } else if (rc > 0) {
        log_info("read the changed certificates and revocations");
        judge_all(all, false);
    }
}

static void on_file_check(evutil_socket_t fd, short what, void *all)
{
    (void)fd;
    (void)what;
    refresh_credentials(all);
}

static void on_review(evutil_socket_t fd, short what, void *all)
{
    (void)fd;
    (void)what;
    judge_all(all, true);
}

static void on_first_byte(evutil_socket_t fd, short what, void *context)
{
    struct connection *connection = context;
    struct connections *all = connection->all;
    struct peer origin = connection->arrival->origin;
    unsigned char first;

    if ((what & EV_READ) == 0) {
        drop(connection, "it sent nothing");
    } else if (recv(fd, &first, 1, MSG_PEEK) != 1) {
        drop(connection, NULL); /* as a monitor's probe of the port does */
    } else if (first == SSL3_RT_HANDSHAKE) {
        end_arrival(connection);
        refresh_credentials(all);
        connection->link = link_create(&all->options, fd, NULL, connection);
        *link_peer(connection->link) = origin;
    } else {
        forget(connection);
        if (!services_adopt(server_services(all->server), fd, &origin)) {
            count_refusal(all, origin.address, "it does not speak TLS");
            close(fd);
        }
    }
}

static void find_host(void *connection)
{
    address_find_host(&((struct connection *)connection)->arrival->origin);
}

static void await_first_byte(void *context)
{
    struct connection *connection = context;
    struct timeval patience = { .tv_sec = (connection->all->options.timeout_s + 1) / 2 };

    enter_stage(connection, STAGE_STRANGER);
    event_add(connection->arrival->first_byte, &patience);
}

void connections_accept(struct connections *all, int fd, const struct sockaddr *from)
{
    struct connection *connection = xcalloc(1, sizeof(*connection));
    struct arrival *arrival = xcalloc(1, sizeof(*arrival));

    arrival->fd = fd;
    arrival->first_byte =
        must_alloc(event_new(all->options.events, fd, EV_READ, on_first_byte, connection));
    address_numeric(from, arrival->origin.address);
    connection->all = all;
    connection->arrival = arrival;
    TAILQ_INSERT_TAIL(&all->stages[STAGE_STRANGER], connection, entry);
    all->counters->connections_accepted++;

    /* The stranger who has taken longest makes way, so that idlers cannot lock the pool out. */
    if (++all->counters->connections_open > all->open_max) {
        struct connection *oldest = TAILQ_FIRST(&all->stages[STAGE_STRANGER]);
        bool is_newcomer = oldest == connection;

        drop(oldest, "too many connections for the limit on open files");
        if (is_newcomer)
            return;
    }
    if (access_needs_hosts(server_access(all->server))) {
        enter_stage(connection, STAGE_RESOLVING);
        worker_submit(all->resolver, find_host, await_first_byte, connection);
    } else {
        await_first_byte(connection);
    }
}

void connections_reload(struct connections *all, struct credentials *credentials)
{
    credentials_destroy(all->credentials);
    all->options.credentials = all->credentials = credentials;
    all->options.timeout_s = (int)config_int(server_config(all->server), "PEER_TIMEOUT");
    judge_all(all, false);
}

/* Raises the limit on open files as far as it goes, and returns the connections' share. */
static uint64_t claim_descriptors(void)
{
    struct rlimit limit;

    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    if (setrlimit(RLIMIT_NOFILE, &limit) < 0)
        getrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur > 2 * RESERVED_DESCRIPTORS ? limit.rlim_cur - RESERVED_DESCRIPTORS
                                                     : limit.rlim_cur / 2;
}

struct connections *connections_create(struct server *server, struct credentials *credentials)
{
    struct connections *all = xmalloc(sizeof(*all));
    struct event_base *events = server_events(server);

    *all = (struct connections){
        .server = server,
        .counters = server_counters(server),
        .options = { .events = events, .store = server_store(server), .handlers = &handlers },
        .open_max = claim_descriptors(),
        .nodes.ignore_case = true,
        .resolver = worker_create(events),
        .file_check = must_alloc(event_new(events, -1, EV_PERSIST, on_file_check, all)),
        .review = must_alloc(event_new(events, -1, EV_PERSIST, on_review, all)),
    };
    for (size_t i = 0; i < STAGE_COUNT; i++)
        TAILQ_INIT(&all->stages[i]);
    evtimer_add(all->file_check, &(struct timeval){ .tv_sec = FILE_CHECK_S });
    evtimer_add(all->review, &(struct timeval){ .tv_sec = REVIEW_S });
    connections_reload(all, credentials);
    return all;
}

void connections_destroy(struct connections *all)
{
    if (all == NULL)
        return;
    worker_destroy(all->resolver);
    for (size_t i = 0; i < STAGE_COUNT; i++) {
        struct connection *connection;
        struct connection *next;

        TAILQ_FOREACH_SAFE (connection, &all->stages[i], entry, next)
            drop(connection, "allotd is stopping");
    }
    event_free(all->file_check);
    event_free(all->review);
    map_free(&all->nodes, NULL);
    map_free(&all->people, free);
    credentials_destroy(all->credentials);
    free(all);
}

struct link *connections_node(const struct connections *all, const char *node)
{
    struct link *link = map_get(&all->nodes, node);

    return link != NULL && link_is_open(link) ? link : NULL;
}
