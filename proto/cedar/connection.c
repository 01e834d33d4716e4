#include "proto/cedar/connection.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "base/clock.h"
#include "proto/cedar/wire_ad.h"

enum {
    READ_BYTES = 64 << 10, /* in one turn, so that a busy peer holds up nobody */
    CONGESTED_BYTES = 128 << 10,
    GATHERING_US = 1000,
    UNPACED_BYTES_MAX = 4 << 10, /* of a message, which then costs less than a handshake */
    /* Past this a peer that does not read its answers is not heard either. */
    BACKLOG_BYTES = 1 << 20,
};

struct cedar_connection {
    const struct cedar_options *options;
    const struct cedar_handlers *handlers;
    void *context;
    int fd;
    struct wire *wire;
    size_t sent; /* of the wire's output */
    struct event *readable;
    struct event *writable;
    struct event *deadline;
    struct event *gathered;    /* while it is pending, nothing is read */
    struct pace *pace;         /* may be NULL */
    bool is_held;              /* the wire's message is not yet heard, and so nothing is read */
    struct preparse *preparse; /* of that message; mostly NULL */
    struct buf unheard;        /* what came after it */
    bool awaits_room;
    bool is_finishing;
    char *failure;

    /* Only if we dialled. */
    struct sinful *to;
    struct outgoing_command outgoing;
    struct connector *connector; /* until there is a socket */
    struct initiator *initiator; /* until the handshake ends */
    bool is_resuming;
};

static void close_socket(struct cedar_connection *connection)
{
    if (connection->fd >= 0) {
        event_free(connection->readable);
        event_free(connection->writable);
        event_free(connection->gathered);
        close(connection->fd);
    }
    connector_cancel(connection->connector);
    initiator_destroy(connection->initiator);
    if (connection->preparse != NULL)
        preparse_end(connection->preparse, wire_message(connection->wire));
    buf_free(&connection->unheard);
    wire_destroy(connection->wire);
    connection->fd = -1;
    connection->connector = NULL;
    connection->initiator = NULL;
    connection->wire = NULL;
    connection->preparse = NULL;
    connection->is_held = false;
    connection->sent = 0;
}

void cedar_destroy(struct cedar_connection *connection)
{
    if (connection == NULL)
        return;
    close_socket(connection);
    event_free(connection->deadline);
    free(connection->failure);
    free(connection->to);
    free(connection);
}

static void dial(struct cedar_connection *connection, const char *capability);

static void end(struct cedar_connection *connection, const char *failure)
{
    struct allot_err why = { "" };

    if (connection->failure != NULL)
        failure = connection->failure;
    if (failure == NULL && connection->initiator != NULL && !connection->is_finishing)
        failure = "it hung up during the handshake";
    if (failure != NULL)
        err_set(&why, "%s", failure);
    connection->is_finishing = true;
    connection->handlers->closed(connection->context, failure != NULL ? why.text : NULL);
    cedar_destroy(connection);
}

static size_t unsent(const struct cedar_connection *connection)
{
    return wire_output(connection->wire)->len - connection->sent;
}

/* The timeout runs anew whenever the peer takes something. */
static void await_writable(struct cedar_connection *connection)
{
    struct timeval timeout = { .tv_sec = connection->options->timeout_s };

    if (connection->fd >= 0 && !event_pending(connection->writable, EV_WRITE, NULL))
        event_add(connection->writable, &timeout);
}

static int send_output(struct cedar_connection *connection)
{
    struct buf *output = wire_output(connection->wire);
    ssize_t len = 0;

    if (unsent(connection) > 0)
        len = write(connection->fd, output->data + connection->sent, unsent(connection));
    if (len < 0)
        return errno == EAGAIN || errno == EINTR ? 0 : -1;
    connection->sent += (size_t)len;
    if (unsent(connection) == 0) {
        if (connection->awaits_room)
            buf_truncate(output, 0); /* as more is coming */
        else
            buf_free(output);
        connection->sent = 0;
    }
    return 0;
}

/* Ends each turn, and may end the connection. */
static void carry_on(struct cedar_connection *connection)
{
    if (send_output(connection) < 0) {
        end(connection, strerror(errno));
    } else if (connection->is_finishing && unsent(connection) == 0) {
        end(connection, NULL);
    } else {
        if (unsent(connection) > 0 || connection->awaits_room)
            await_writable(connection);
        if (connection->is_finishing || unsent(connection) > BACKLOG_BYTES || connection->is_held ||
            evtimer_pending(connection->gathered, NULL))
            event_del(connection->readable);
        else
            event_add(connection->readable, NULL);
    }
}

static void on_writable(evutil_socket_t fd, short what, void *context)
{
    struct cedar_connection *connection = context;

    (void)fd;
    if ((what & EV_TIMEOUT) != 0) {
        end(connection, "it took nothing in time");
        return;
    }
    if (connection->awaits_room && !connection->is_finishing && unsent(connection) == 0) {
        connection->awaits_room = false;
        connection->handlers->has_room(connection->context, connection->wire);
    }
    carry_on(connection);
}

static int hear_handshake(struct cedar_connection *connection, struct allot_err *err)
{
    enum progress progress =
        initiator_hear(connection->initiator, connection->options->security, clock_epoch(), err);

    if (progress != PROGRESS_DONE)
        return progress;
    initiator_destroy(connection->initiator);
    connection->initiator = NULL;
    connection->is_resuming = false;
    wire_set_limit(connection->wire, WIRE_TRUSTED_MAX);
    connection->handlers->opened(connection->context, connection->wire);
    return 0;
}

static void resume(void *context);

/* Or else holds it, until it is preparsed and its sender has rested. */
static void hear_message(struct cedar_connection *connection)
{
    struct pace *pace =
        wire_unread(connection->wire).len > UNPACED_BYTES_MAX ? connection->pace : NULL;
    double began_cpu_s = pace != NULL ? clock_thread_cpu() : 0;

    if (connection->preparse == NULL && connection->options->preparser != NULL)
        connection->preparse =
            preparse_start(connection->options->preparser, wire_large_ads(connection->wire),
                           pace != NULL ? (void *)pace : connection, resume, connection);
    connection->is_held = preparse_is_running(connection->preparse) ||
                          (pace != NULL && pace_defers(pace, connection->gathered));
    if (connection->is_held)
        return;
    preparse_lend(connection->preparse, true);
    connection->handlers->heard(connection->context, connection->wire);
    preparse_lend(connection->preparse, false);
    preparse_end(connection->preparse, wire_message(connection->wire));
    connection->preparse = NULL;
    if (pace != NULL)
        pace_charge(pace, began_cpu_s);
}

static int hear(struct cedar_connection *connection, struct span input, struct allot_err *err)
{
    int rc = 0;

    while (!connection->is_finishing && !connection->is_held &&
           (rc = wire_receive(connection->wire, &input, err)) > 0) {
        if (connection->initiator != NULL) {
            if (hear_handshake(connection, err) < 0)
                return -1;
        } else if (connection->handlers->heard != NULL) {
            hear_message(connection);
        }
    }
    if (connection->is_held)
        buf_add(&connection->unheard, input.data, input.len);
    return rc;
}

static void resume(void *context)
{
    struct cedar_connection *connection = context;
    struct buf unheard = connection->unheard;
    struct allot_err err;

    if (connection->is_held && !connection->is_finishing)
        hear_message(connection);
    connection->unheard = (struct buf){ 0 };
    if (hear(connection, bytes_in(&unheard), &err) < 0)
        end(connection, err.text);
    else
        carry_on(connection);
    buf_free(&unheard);
}

/*
 * HTCondor sends an ad as packets of 4 KB, and waking for each would cost more than all the rest.
 * So a peer that has begun a message is given a moment for the others.
 */
static void gather_packets(struct cedar_connection *connection)
{
    if (connection->to == NULL && wire_awaits_packets(connection->wire))
        evtimer_add(connection->gathered, &(struct timeval){ .tv_usec = GATHERING_US });
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
    struct cedar_connection *connection = context;
    char bytes[READ_BYTES];
    ssize_t len = read(fd, bytes, sizeof(bytes));
    struct allot_err err;

    (void)what;
    if (len < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    if (len <= 0) {
        end(connection, len < 0 ? strerror(errno) : NULL);
    } else if (hear(connection, (struct span){ bytes, (size_t)len }, &err) >= 0) {
        if ((size_t)len < sizeof(bytes))
            gather_packets(connection);
        carry_on(connection);
    } else if (connection->is_resuming) {
        close_socket(connection);
        dial(connection, NULL);
    } else {
        end(connection, err.text);
    }
}

static void on_gathered(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    resume(context);
}

static void on_deadline(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    (void)what;
    end(context, "it did not answer in time");
}

static void watch_socket(struct cedar_connection *connection, int fd)
{
    struct event_base *events = connection->options->events;
    int on = 1;

    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof(on));
    connection->fd = fd;
    connection->readable =
        must_alloc(event_new(events, fd, EV_READ | EV_PERSIST, on_readable, connection));
    connection->writable = must_alloc(event_new(events, fd, EV_WRITE, on_writable, connection));
    connection->gathered = must_alloc(evtimer_new(events, on_gathered, connection));
    event_add(connection->readable, NULL);
}

static struct cedar_connection *create(const struct cedar_options *options,
                                       const struct cedar_handlers *handlers, void *context)
{
    struct cedar_connection *connection = xmalloc(sizeof(*connection));

    *connection = (struct cedar_connection){
        .options = options,
        .handlers = handlers,
        .context = context,
        .fd = -1,
        .deadline = must_alloc(evtimer_new(options->events, on_deadline, connection)),
    };
    cedar_set_deadline(connection, options->timeout_s);
    return connection;
}

struct cedar_connection *cedar_adopt(const struct cedar_options *options, int fd,
                                     const struct cedar_handlers *handlers, void *context)
{
    struct cedar_connection *connection = create(options, handlers, context);

    connection->wire = wire_create();
    watch_socket(connection, fd);
    return connection;
}

static void on_connected(void *context, int fd, const char *failure)
{
    struct cedar_connection *connection = context;
    struct sockaddr_storage server;

    connection->connector = NULL;
    if (fd < 0) {
        end(connection, failure);
        return;
    }
    if (getpeername(fd, (struct sockaddr *)&server, &(socklen_t){ sizeof(server) }) == 0)
        initiator_set_server(connection->initiator, (struct sockaddr *)&server);
    watch_socket(connection, fd);
    await_writable(connection);
    cedar_set_deadline(connection, connection->options->timeout_s);
}

static void dial(struct cedar_connection *connection, const char *capability)
{
    const struct cedar_options *options = connection->options;
    struct outgoing_command outgoing = connection->outgoing;

    outgoing.endpoint = connection->to->endpoint;
    outgoing.capability = capability;
    connection->is_resuming = capability != NULL && capability[0] != '\0';
    connection->wire = wire_create();
    connection->initiator = initiator_create(connection->wire, options->security, &outgoing);
    cedar_set_deadline(connection, 0);
    connection->connector = connector_start(options->events, &options->routing, connection->to,
                                            options->timeout_s, on_connected, connection);
}

struct cedar_connection *cedar_dial(const struct cedar_options *options, const struct sinful *to,
                                    struct outgoing_command outgoing,
                                    const struct cedar_handlers *handlers, void *context)
{
    struct cedar_connection *connection = create(options, handlers, context);
    struct sinful seen = sinful_seen_from(to, options->routing.private_network);

    connection->to = xmemdup(&seen, sizeof(seen));
    connection->outgoing = outgoing;
    dial(connection, outgoing.capability);
    return connection;
}

struct wire *cedar_wire(struct cedar_connection *connection)
{
    await_writable(connection);
    return connection->wire;
}

void cedar_set_deadline(struct cedar_connection *connection, int seconds)
{
    if (seconds > 0)
        evtimer_add(connection->deadline, &(struct timeval){ .tv_sec = seconds });
    else
        evtimer_del(connection->deadline);
}

void cedar_set_pace(struct cedar_connection *connection, struct pace *pace)
{
    connection->pace = pace;
}

bool cedar_is_congested(const struct cedar_connection *connection)
{
    return unsent(connection) >= CONGESTED_BYTES;
}

void cedar_await_room(struct cedar_connection *connection)
{
    connection->awaits_room = true;
    await_writable(connection);
}

int cedar_take_socket(struct cedar_connection *connection)
{
    cedar_finish(connection, NULL);
    return fcntl(connection->fd, F_DUPFD_CLOEXEC, 0);
}

void cedar_finish(struct cedar_connection *connection, const char *failure)
{
    if (connection->is_finishing)
        return;
    connection->is_finishing = true;
    connection->failure = failure != NULL ? xstrdup(failure) : NULL;
    if (connection->fd < 0)
        event_active(connection->deadline, EV_TIMEOUT, 0);
    else
        await_writable(connection);
}
