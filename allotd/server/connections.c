#include "allotd/server/connections.h"

#include <bsd/sys/queue.h>
#include <event2/event.h>
#include <sys/resource.h>
#include <unistd.h>

#include "allotd/server/accept_queue.h"
#include "allotd/server/lead_term.h"
#include "allotd/server/own_certificates.h"
#include "allotd/server/services.h"
#include "base/clock.h"
#include "base/log.h"
#include "pool/attr_names.h"

enum {
    RESERVED_DESCRIPTORS = 64, /* for databases, logs and users' files */
    CONNECTIONS_PER_HOLDER_MAX = 500,
    FILE_CHECK_S = 1,
    REVIEW_S = 24 * 3600,
};

struct connection {
    TAILQ_ENTRY(connection) entry;
    struct connections *all;
    struct link *link;
    bool is_trusted;
};

TAILQ_HEAD(connection_list, connection);

struct holder {
    size_t connections;
    struct link_share share;
};

struct connections {
    struct server *server;
    struct server_counters *counters;
    struct credentials *credentials; /* NULL if allotd serves only HTCondor's programs */
    struct link_options options;
    struct accept_queue *accept_queue;
    struct connection_list strangers; /* in the handshake, oldest first */
    size_t stranger_count;
    struct connection_list trusted;
    uint64_t sockets_max;
    struct map nodes;   /* a name to its struct link */
    struct map holders; /* a principal to its struct holder */
    struct event *file_check;
    struct event *review;
};

static void forget(struct connection *connection)
{
    struct connections *all = connection->all;

    TAILQ_REMOVE(connection->is_trusted ? &all->trusted : &all->strangers, connection, entry);
    all->stranger_count -= !connection->is_trusted;
    all->counters->connections_open--;
    free(connection);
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

static struct holder *holder_of(struct connections *all, const struct peer *peer)
{
    struct map_entry *entry = map_entry(&all->holders, peer->principal);

    if (entry->value == NULL)
        entry->value = xcalloc(1, sizeof(struct holder));
    return entry->value;
}

static int grant(struct connections *all, struct link *link, struct allot_err *err)
{
    struct peer *peer = link_peer(link);

    peer->permissions = access_granted(server_access(all->server), peer);
    /* Its holder can read STATE_DIR, and the site's rules were not written for it. */
    if (peer->role == ROLE_ADMIN && own_certificates_are_used(server_config(all->server)))
        peer->permissions = (1U << PERMISSION_COUNT) - 1;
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
    const char *domain = config_string(server_config(all->server), KNOB_UID_DOMAIN);
    struct ad_builder *fields = ad_begin(all->options.store);

    ad_set_string(fields, ATTR_NAME, link_peer(link)->name);
    ad_set_string(fields, ATTR_ROLE, role_name(link_peer(link)->role));
    ad_set_string(fields, ATTR_VERSION, PACKAGE_VERSION);
    ad_set_string(fields, ATTR_UID_DOMAIN, domain != NULL ? domain : "");
    if (server_is_paired(all->server))
        lead_term_describe(server_lead_term(all->server), fields);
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
    if (holder_of(all, peer)->connections >= CONNECTIONS_PER_HOLDER_MAX) {
        err_set(&err, "%s has %d connections already", peer->principal, CONNECTIONS_PER_HOLDER_MAX);
        link_close(link, err.text);
        return;
    }
    holder_of(all, peer)->connections++;
    if (peer->role != ROLE_NODE) /* which has one link, and only requests that are soon done */
        link_set_share(link, &holder_of(all, peer)->share);
    TAILQ_REMOVE(&all->strangers, connection, entry);
    TAILQ_INSERT_TAIL(&all->trusted, connection, entry);
    all->stranger_count--;
    connection->is_trusted = true;
    greet(all, link);
    warn_of_expiry(link);
    if (peer->role == ROLE_NODE)
        add_node(all, link);
}

static void on_called(void *context, struct call *call)
{
    services_dispatch(((struct connection *)context)->all->server, call);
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

    if (!connection->is_trusted) {
        note_refused_connection(all->server, peer->address, why);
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
    if (--holder_of(all, peer)->connections == 0)
        free(map_remove(&all->holders, peer->principal));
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

    if (all->credentials != NULL &&
        credentials_check_expiry(all->credentials, clock_epoch(), &warning) < 0)
        log_warning("%s", warning.text);
    TAILQ_FOREACH (connection, &all->trusted, entry) {
        judge_again(all, connection->link);
        if (warns)
            warn_of_expiry(connection->link);
    }
}

static void refresh_credentials(struct connections *all)
{
    struct allot_err err;
    int rc = all->credentials != NULL ? credentials_refresh(all->credentials, &err) : 0;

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

static void begin_handshake(struct connections *all, int fd, const struct peer *origin)
{
    struct connection *connection = xcalloc(1, sizeof(*connection));

    refresh_credentials(all);
    connection->all = all;
    connection->link = link_create(&all->options, fd, NULL, connection);
    *link_peer(connection->link) = *origin;
    TAILQ_INSERT_TAIL(&all->strangers, connection, entry);
    all->stranger_count++;
    all->counters->connections_open++;
}

static void on_socket_ready(void *context, int fd, const struct peer *origin, bool speaks_tls)
{
    struct connections *all = context;

    if (speaks_tls && all->credentials != NULL) {
        begin_handshake(all, fd, origin);
    } else if (speaks_tls || !services_adopt(server_services(all->server), fd, origin)) {
        note_refused_connection(all->server, origin->address,
                                speaks_tls ? "TLS_MANAGER_CERT is not set"
                                           : "it does not speak TLS");
        close(fd);
    }
}

/* One who has not said who it is makes way, from the largest crowd, so idlers lock nobody out. */
static void make_room(struct connections *all)
{
    static const char why[] = "too many connections for the limit on open files";
    size_t silent = accept_queue_count(all->accept_queue);

    if (services_shed(server_services(all->server),
                      all->stranger_count > silent ? all->stranger_count : silent))
        return;
    if (all->stranger_count > silent)
        link_destroy(TAILQ_FIRST(&all->strangers)->link, why);
    else
        accept_queue_evict(all->accept_queue, why);
}

void connections_accept(struct connections *all, int fd, const struct sockaddr *from)
{
    all->counters->connections_accepted++;
    accept_queue_add(all->accept_queue, fd, from);
    if (all->counters->connections_open + accept_queue_count(all->accept_queue) > all->sockets_max)
        make_room(all);
}

void connections_reload(struct connections *all, struct credentials *credentials)
{
    credentials_destroy(all->credentials);
    all->options.credentials = all->credentials = credentials;
    all->options.timeout_s = (int)config_int(server_config(all->server), KNOB_PEER_TIMEOUT);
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
        .options = { .events = events,
                     .store = server_store(server),
                     .handlers = &handlers,
                     .preparser = server_preparser(server) },
        .accept_queue = accept_queue_create(server, on_socket_ready, all),
        .sockets_max = claim_descriptors(),
        .nodes.ignore_case = true,
        .file_check = must_alloc(event_new(events, -1, EV_PERSIST, on_file_check, all)),
        .review = must_alloc(event_new(events, -1, EV_PERSIST, on_review, all)),
    };
    TAILQ_INIT(&all->strangers);
    TAILQ_INIT(&all->trusted);
    evtimer_add(all->file_check, &(struct timeval){ .tv_sec = FILE_CHECK_S });
    evtimer_add(all->review, &(struct timeval){ .tv_sec = REVIEW_S });
    connections_reload(all, credentials);
    return all;
}

static void close_all(struct connection_list *list, const char *why)
{
    struct connection *connection;
    struct connection *next;

    TAILQ_FOREACH_SAFE (connection, list, entry, next)
        link_destroy(connection->link, why);
}

void connections_close_links(struct connections *all, const char *why)
{
    close_all(&all->trusted, why);
}

void connections_each_node(const struct connections *all, node_visitor *visit, void *context)
{
    map_foreach (entry, &all->nodes)
        visit(context, entry->key, entry->value);
}

void connections_destroy(struct connections *all)
{
    if (all == NULL)
        return;
    accept_queue_destroy(all->accept_queue);
    close_all(&all->strangers, "allotd is stopping");
    close_all(&all->trusted, "allotd is stopping");
    event_free(all->file_check);
    event_free(all->review);
    map_free(&all->nodes, NULL);
    map_free(&all->holders, free);
    credentials_destroy(all->credentials);
    free(all);
}

struct link *connections_node(const struct connections *all, const char *node)
{
    struct link *link = map_get(&all->nodes, node);

    return link != NULL && link_is_open(link) ? link : NULL;
}
