#include "allotd/htcondor/command/command_server.h"

#include <bsd/sys/queue.h>
#include <event2/event.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/pace.h"

enum {
    STRANGERS_MAX = 16384, /* past it, the oldest gives way */
    /* A daemon keeps its connection, and by default sends an update every five minutes. */
    IDLE_MAX_S = 4 * 3600,
};

struct command_connection {
    TAILQ_ENTRY(command_connection) entry;
    struct command_server *server;
    struct cedar_connection *cedar;
    struct acceptor *acceptor; /* until the handshake ends */
    struct peer peer;
    struct identity identity;
    bool is_stranger;
    const struct command_entry
        *awaited; /* whose payload comes next; else a command's number does */
    const struct command_entry *attached; /* whose handler has kept the connection */
    struct reply_stream stream;           /* once a long reply has begun */
    struct event *rest;                   /* of that reply; NULL until it has had room */
    struct map_entry *client;             /* among the server's query_clients */
};

/* All long requests from one address, and long replies to it, keep one pace. */
struct query_client {
    struct pace pace;
    size_t connections;
};

TAILQ_HEAD(command_connection_list, command_connection);

struct command_server {
    struct htcondor *htcondor;
    command_table commands;
    VEC(struct command_rule) rules; /* theirs, in the same order */
    struct command_connection_list
        strangers; /* in their handshakes or anonymous, the oldest first */
    size_t stranger_count;
    struct command_connection_list admitted;
    struct map query_clients; /* by address */
};

static void admit(struct command_connection *connection)
{
    struct command_server *server = connection->server;

    connection->is_stranger = false;
    TAILQ_REMOVE(&server->strangers, connection, entry);
    TAILQ_INSERT_TAIL(&server->admitted, connection, entry);
    server->stranger_count--;
}

static struct pace *pace_of(const struct command_connection *connection)
{
    return &((struct query_client *)connection->client->value)->pace;
}

static void join_client(struct command_connection *connection)
{
    connection->client = map_entry(&connection->server->query_clients, connection->peer.address);
    if (connection->client->value == NULL)
        connection->client->value = xcalloc(1, sizeof(struct query_client));
    ((struct query_client *)connection->client->value)->connections++;
}

static void leave_client(struct command_connection *connection)
{
    struct query_client *client = connection->client->value;

    if (--client->connections == 0)
        free(map_remove(&connection->server->query_clients, connection->client->key));
}

static void on_closed(void *context, const char *failure)
{
    struct command_connection *connection = context;
    struct server_counters *counters = server_counters(connection->server->htcondor->server);

    if (failure != NULL && connection->acceptor != NULL)
        log_refusal("refused HTCondor's protocol from %s: %s", connection->peer.address, failure);
    else if (failure != NULL)
        log_refusal("dropped %s at %s: %s", connection->peer.principal, connection->peer.address,
                    failure);
    counters->connections_refused += connection->acceptor != NULL;
    acceptor_destroy(connection->acceptor);
    if (connection->is_stranger)
        admit(connection);
    counters->connections_open--;
    TAILQ_REMOVE(&connection->server->admitted, connection, entry);
    if (connection->stream.end != NULL)
        connection->stream.end(connection->stream.state);
    if (connection->rest != NULL)
        event_free(connection->rest);
    leave_client(connection);
    identity_free(&connection->identity);
    free(connection);
}

static void drop(struct command_connection *connection, const char *failure)
{
    cedar_destroy(connection->cedar);
    on_closed(connection, failure);
}

static void go_on(struct command_connection *connection, enum command_result next,
                  const struct allot_err *err)
{
    /* Only those who may advertise have a reason to stay for long. */
    bool is_reader = !peer_may_write(&connection->peer);

    if (next == COMMAND_KEEP_OPEN)
        cedar_set_deadline(connection->cedar, is_reader
                                                  ? connection->server->htcondor->options.timeout_s
                                                  : IDLE_MAX_S);
    else
        cedar_set_deadline(connection->cedar, 0);
    if (next == COMMAND_STREAMING)
        cedar_await_room(connection->cedar);
    else if (next != COMMAND_KEEP_OPEN)
        cedar_finish(connection->cedar, next == COMMAND_FAILED ? err->text : NULL);
}

/* Where hosts are trusted, a daemon that stays may have no name, yet must not give way. */
static void run(struct command_connection *connection, const struct command_entry *command,
                struct wire *wire)
{
    struct server_counters *counters = server_counters(connection->server->htcondor->server);
    struct allot_err err;
    enum command_result next;

    connection->awaited = NULL;
    counters->requests++;
    if (connection->identity.expires_at <= clock_epoch()) {
        next = err_set(&err, "its certificate has expired");
    } else if (!peer_may_send(&connection->peer, &command->rule)) {
        counters->requests_denied++;
        next = err_denied(&err, &connection->peer, &command->rule);
    } else {
        next = command->handle(&(struct incoming_command){ connection->server->htcondor, command,
                                                           &connection->peer, &connection->identity,
                                                           wire, &connection->stream,
                                                           connection->cedar },
                               &err);
    }
    if (next == COMMAND_ATTACHED)
        connection->attached = command;
    else
        go_on(connection, next, &err);
}

static const struct command_entry *entry_of(const struct command_server *server,
                                            const struct command_rule *rule)
{
    return rule != NULL ? &server->commands.items[rule - server->rules.items] : NULL;
}

static void hear_handshake(struct command_connection *connection, struct wire *wire)
{
    const struct command_entry *command;
    struct accepted_command accepted;
    struct allot_err err;
    enum progress progress = acceptor_hear(connection->acceptor, clock_epoch(), &accepted, &err);

    if (progress == PROGRESS_FAILED)
        cedar_finish(connection->cedar, err.text);
    if (progress != PROGRESS_DONE)
        return;
    acceptor_destroy(connection->acceptor);
    connection->acceptor = NULL;
    if (!identity_is_stranger(&accepted.identity) || peer_may_write(&accepted.peer))
        admit(connection);
    connection->peer = accepted.peer;
    connection->identity = accepted.identity;
    command = entry_of(connection->server, accepted.command);
    if (command == NULL) {
        cedar_finish(connection->cedar, NULL);
        return;
    }
    if (command->rule.needs == PERMIT_READ || command->rule.needs == PERMIT_WRITE ||
        command->rule.is_open) {
        wire_set_limit(wire, WIRE_READER_MAX);
    } else {
        wire_set_limit(wire, WIRE_TRUSTED_MAX);
        cedar_set_pace(connection->cedar, NULL);
    }
    if (accepted.is_bare || command->rule.has_no_payload)
        run(connection, command, wire);
    else
        connection->awaited = command;
}

static void on_heard(void *context, struct wire *wire)
{
    struct command_connection *connection = context;
    const struct command_entry *command = connection->awaited;
    struct allot_err err;

    if (connection->acceptor != NULL) {
        hear_handshake(connection, wire);
        return;
    }
    if (connection->stream.hear != NULL) {
        if (connection->stream.hear(connection->stream.state, wire, &err) < 0)
            cedar_finish(connection->cedar, err.text);
        return;
    }
    if (command == NULL)
        command = entry_of(
            connection->server,
            command_rule_find(&connection->server->htcondor->server_security, wire_get_int(wire)));
    if (command == NULL || wire_is_faulty(wire) || connection->stream.state != NULL)
        cedar_finish(connection->cedar, "it sent a command that is unknown or out of turn");
    else
        run(connection, command, wire);
}

static void on_rested(evutil_socket_t fd, short what, void *connection)
{
    (void)fd;
    (void)what;
    cedar_await_room(((struct command_connection *)connection)->cedar);
}

static void on_room(void *context, struct wire *wire)
{
    struct command_connection *connection = context;
    struct pace *pace = pace_of(connection);
    double began_cpu_s = clock_thread_cpu();
    enum command_result next;

    (void)wire;
    if (connection->rest == NULL)
        connection->rest = must_alloc(
            evtimer_new(connection->server->htcondor->options.events, on_rested, connection));
    if (pace_defers(pace, connection->rest))
        return;
    next = connection->stream.send_more(connection->stream.state, connection->cedar);
    pace_charge_slice(pace, began_cpu_s);
    go_on(connection, next, NULL);
}

bool command_server_shed(struct command_server *server, size_t others)
{
    if (server->stranger_count <= others)
        return false;
    drop(TAILQ_FIRST(&server->strangers), "too many strangers are connected");
    return true;
}

void command_server_adopt(struct command_server *server, int fd, const struct peer *origin)
{
    static const struct cedar_handlers handlers = {
        .heard = on_heard,
        .has_room = on_room,
        .closed = on_closed,
    };
    struct htcondor *htcondor = server->htcondor;
    struct command_connection *connection = xcalloc(1, sizeof(*connection));

    command_server_shed(server, STRANGERS_MAX - 1);
    connection->is_stranger = true;
    connection->server = server;
    connection->peer = *origin;
    connection->identity = identity_of_nobody();
    connection->cedar = cedar_adopt(&htcondor->options, fd, &handlers, connection);
    join_client(connection);
    cedar_set_pace(connection->cedar, pace_of(connection));
    connection->acceptor =
        acceptor_create(&htcondor->server_security, cedar_wire(connection->cedar), origin);
    TAILQ_INSERT_TAIL(&server->strangers, connection, entry);
    server->stranger_count++;
    server_counters(htcondor->server)->connections_open++;
}

static void review(struct command_connection *connection)
{
    struct htcondor *htcondor = connection->server->htcondor;
    bool is_judged = connection->acceptor == NULL;

    if (is_judged)
        security_judge(htcondor->security, htcondor->server_security.access, &connection->identity,
                       clock_epoch(), &connection->peer);
    if (!htcondor->is_serving || (is_judged && connection->peer.permissions == 0) ||
        (connection->attached != NULL &&
         !peer_may_send(&connection->peer, &connection->attached->rule)))
        cedar_finish(connection->cedar, "the new configuration does not admit it");
}

void command_server_review(struct command_server *server)
{
    struct command_connection *connection;

    TAILQ_FOREACH (connection, &server->admitted, entry)
        review(connection);
    TAILQ_FOREACH (connection, &server->strangers, entry)
        review(connection);
}

struct command_server *command_server_create(struct htcondor *htcondor, command_table commands)
{
    struct command_server *server = xcalloc(1, sizeof(*server));

    server->htcondor = htcondor;
    server->commands = commands;
    vec_foreach (command, &commands)
        vec_push(&server->rules, command->rule);
    htcondor->server_security.rules = server->rules.items;
    htcondor->server_security.rule_count = server->rules.count;
    TAILQ_INIT(&server->strangers);
    TAILQ_INIT(&server->admitted);
    return server;
}

static void drop_all(struct command_connection_list *list)
{
    struct command_connection *connection, *next;

    TAILQ_FOREACH_SAFE (connection, list, entry, next)
        drop(connection, NULL);
}

void command_server_destroy(struct command_server *server)
{
    drop_all(&server->strangers);
    drop_all(&server->admitted);
    vec_free(&server->commands);
    map_free(&server->query_clients, NULL);
    vec_free(&server->rules);
    free(server);
}
