#include "allotd/htcondor/udp/udp_server.h"

#include <errno.h>
#include <event2/event.h>
#include <netdb.h>
#include <unistd.h>

#include "allotd/htcondor/collector/ad_updates.h"
#include "allotd/htcondor/udp/lost_sessions.h"
#include "allotd/htcondor/udp/sender_names.h"
#include "base/clock.h"
#include "base/log.h"
#include "proto/cedar/blowfish.h"
#include "proto/cedar/datagram.h"

enum {
    DATAGRAMS_PER_TURN = 64
};

struct udp_server {
    struct htcondor *htcondor;
    command_table commands;
    struct blowfish *blowfish; /* NULL until the port has been open */
    VEC(struct event *) sockets;
    struct reassembly *reassembly;
    struct sender_names *names;
    struct lost_sessions *lost_sessions;
};

/* Messages. */

static const struct session *find_session(const struct udp_server *server,
                                          const struct datagram_envelope *envelope)
{
    char *id = span_dup(envelope->session_id);
    const struct session *session =
        sessions_find(server->htcondor->server_security.sessions, id, clock_epoch());

    free(id);
    return session;
}

/* Only its holder's key makes a message begin with the session's own id. */
static const struct command_entry *get_command(const struct udp_server *server, struct wire *wire,
                                               struct span session_id, struct allot_err *err)
{
    const struct ad *request = wire_get_int(wire) == DC_AUTHENTICATE
                                   ? wire_get_ad(wire, server->htcondor->store, NULL)
                                   : NULL;
    bool is_genuine = request != NULL && span_equals(session_id, ad_text(request, ATTR_SID));
    int64_t number = is_genuine ? ad_int(request, ATTR_COMMAND, -1) : -1;

    ad_release(request);
    vec_foreach (command, &server->commands) {
        if (command->rule.number == number)
            return command;
    }
    if (is_genuine)
        err_set(err, "the command %lld needs TCP", (long long)number);
    else
        err_set(err, "it is not encrypted with Blowfish and its session's key");
    return NULL;
}

static int run(const struct udp_server *server, const struct command_entry *command,
               const struct peer *origin, const struct identity *identity, struct wire *wire,
               struct allot_err *err)
{
    struct htcondor *htcondor = server->htcondor;
    struct server_counters *counters = server_counters(htcondor->server);
    struct peer peer = *origin;

    security_judge(htcondor->security, htcondor->server_security.access, identity, clock_epoch(),
                   &peer);
    counters->requests++;
    if (!peer_may_send(&peer, &command->rule)) {
        counters->requests_denied++;
        return err_denied(err, &peer, &command->rule);
    }
    if (!htcondor->security->levels[command->rule.needs].allows_blowfish)
        return err_set(err, "the CRYPTO_METHODS of %s leave out BLOWFISH",
                       permission_name(command->rule.needs));
    return command->handle(
               &(struct incoming_command){ htcondor, command, &peer, identity, .wire = wire },
               err) == COMMAND_FAILED
               ? -1
               : 0;
}

static void refuse(const struct peer *origin, const struct allot_err *err)
{
    log_refusal("refused a datagram from %s: %s", origin->address, err->text);
}

static void handle_message(void *context, const struct peer *origin, struct span message)
{
    const struct udp_server *server = context;
    const struct command_entry *command;
    struct datagram_envelope envelope;
    const struct session *session;
    struct buf plain = { 0 };
    struct allot_err err;
    struct wire *wire;

    /* It may have waited for DNS. */
    if (server->sockets.count == 0 || datagram_read_envelope(message, &envelope, NULL) < 0 ||
        (session = find_session(server, &envelope)) == NULL)
        return;
    blowfish_decrypt(server->blowfish, session_datagram_key(session), envelope.ciphertext, &plain);
    wire = wire_of_datagram(&plain);
    command = get_command(server, wire, envelope.session_id, &err);
    if (command == NULL || run(server, command, origin, &session->identity, wire, &err) < 0)
        refuse(origin, &err);
    wire_destroy(wire);
}

static int receive_message(struct udp_server *server, const struct peer *origin,
                           struct span message, struct allot_err *err)
{
    struct datagram_envelope envelope;

    if (datagram_read_envelope(message, &envelope, err) < 0)
        return -1;
    if (find_session(server, &envelope) == NULL) {
        lost_sessions_tell(server->lost_sessions, origin->address, &envelope);
        return err_set(err, "its session is unknown");
    }
    if (access_needs_hosts(server->htcondor->server_security.access))
        return sender_names_pass(server->names, origin, message, err);
    handle_message(server, origin, message);
    return 0;
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
    struct udp_server *server = context;
    char bytes[DATAGRAM_BYTES_MAX];

    (void)what;
    for (int i = 0; i < DATAGRAMS_PER_TURN; i++) {
        struct sockaddr_storage from = { 0 };
        ssize_t len = recvfrom(fd, bytes, sizeof(bytes), 0, (struct sockaddr *)&from,
                               &(socklen_t){ sizeof(from) });
        struct buf message = { 0 };
        struct peer origin = { 0 };
        struct allot_err err;
        int rc;

        if (len < 0)
            return;
        address_numeric((struct sockaddr *)&from, origin.address);
        rc = reassembly_add(server->reassembly, origin.address, (struct span){ bytes, (size_t)len },
                            clock_steady(), &message, &err);
        if (rc < 0 || (rc > 0 && receive_message(server, &origin, bytes_in(&message), &err) < 0))
            refuse(&origin, &err);
        buf_free(&message);
    }
}

/* The port. */

/* An address that this machine lacks is passed over, as it is for TCP. */
static int bind_to(struct udp_server *server, const struct address *address, struct allot_err *err)
{
    struct addrinfo *found = address_resolve(address->host, address->port, err);
    int fd, rc = 0;

    if (found == NULL)
        return -1;
    fd = socket(found->ai_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && (found->ai_family != AF_INET6 || evutil_make_listen_socket_ipv6only(fd) == 0) &&
        bind(fd, found->ai_addr, found->ai_addrlen) == 0) {
        vec_push(&server->sockets,
                 must_alloc(event_new(server->htcondor->options.events, fd, EV_READ | EV_PERSIST,
                                      on_readable, server)));
        event_add(vec_last(&server->sockets), NULL);
    } else {
        if (errno != EADDRNOTAVAIL && errno != EAFNOSUPPORT)
            rc = err_sys(err, "cannot bind %s", address->text);
        if (fd >= 0)
            close(fd);
    }
    freeaddrinfo(found);
    return rc;
}

static int open_port(struct udp_server *server, struct allot_err *err)
{
    struct server *core = server->htcondor->server;
    addressvec addresses;
    int rc = 0;

    if (server->blowfish == NULL && (server->blowfish = blowfish_load(err)) == NULL)
        return -1;
    addresses = interfaces_to_bind(server_config(core), server_port(core));
    vec_foreach (address, &addresses)
        rc = rc < 0 ? rc : bind_to(server, address, err);
    vec_free(&addresses);
    return rc;
}

static void close_port(struct udp_server *server)
{
    vec_foreach (socket, &server->sockets) {
        int fd = event_get_fd(*socket);

        event_free(*socket);
        close(fd);
    }
    vec_free(&server->sockets);
}

void udp_server_configure(struct udp_server *server)
{
    struct htcondor *htcondor = server->htcondor;
    const struct config *config = server_config(htcondor->server);
    int buffer_bytes = (int)config_int(config, KNOB_COLLECTOR_SOCKET_BUFSIZE);
    struct allot_err err;

    if (!htcondor->is_serving || !config_bool(config, KNOB_WANT_UDP_COMMAND_SOCKET))
        close_port(server);
    else if (server->sockets.count == 0 && open_port(server, &err) < 0)
        log_error("updates over UDP will be lost: %s", err.text);
    vec_foreach (socket, &server->sockets)
        setsockopt(event_get_fd(*socket), SOL_SOCKET, SO_RCVBUF, &buffer_bytes,
                   sizeof(buffer_bytes));
    htcondor->server_security.takes_datagrams = server->sockets.count > 0;
}

struct udp_server *udp_server_create(struct htcondor *htcondor)
{
    struct udp_server *server = xmalloc(sizeof(*server));

    *server = (struct udp_server){
        .htcondor = htcondor,
        .reassembly = reassembly_create(),
        .names = sender_names_create(htcondor->resolver, handle_message, server),
        .lost_sessions = lost_sessions_create(htcondor),
    };
    ad_updates_register(&server->commands);
    return server;
}

void udp_server_destroy(struct udp_server *server)
{
    close_port(server);
    lost_sessions_destroy(server->lost_sessions);
    sender_names_destroy(server->names);
    reassembly_destroy(server->reassembly);
    blowfish_unload(server->blowfish);
    vec_free(&server->commands);
    free(server);
}
