/*
 * connection.h - a wire on a socket and an event loop. No function here calls back before it
 * returns. The program must ignore SIGPIPE.
 */
#ifndef ALLOT_PROTO_CEDAR_CONNECTION_H
#define ALLOT_PROTO_CEDAR_CONNECTION_H

#include "base/pace.h"
#include "proto/cedar/connector.h"
#include "proto/cedar/initiator.h"
#include "proto/preparser.h"

struct event_base;
struct cedar_connection;

/* What a handler puts on the wire is sent when it returns. Only `closed` must be set. */
struct cedar_handlers {
    /* A dialled connection has passed its handshake: the command's payload may follow. */
    void (*opened)(void *context, struct wire *wire);
    void (*heard)(void *context, struct wire *wire);
    /* After cedar_await_room(). */
    void (*has_room)(void *context, struct wire *wire);
    /* The last callback. `failure` is NULL after cedar_finish(), and if the peer just hung up. */
    void (*closed)(void *context, const char *failure);
};

/* What many connections share. It must outlive them, and may be changed while they live. */
struct cedar_options {
    struct event_base *events;
    const struct security *security;
    struct routing routing;
    struct preparser *preparser; /* of the handlers' store; NULL to parse everything on the loop */
    int timeout_s;               /* for what a peer owes, and for it to read what we send */
};

/* Takes over a non-blocking socket. Its handshake is the handlers' to hear. */
struct cedar_connection *cedar_adopt(const struct cedar_options *options, int fd,
                                     const struct cedar_handlers *handlers, void *context);
/* The address must be numeric. If the capability is refused, it tries again with a new session. */
struct cedar_connection *cedar_dial(const struct cedar_options *options, const struct sinful *to,
                                    struct outgoing_command outgoing,
                                    const struct cedar_handlers *handlers, void *context);

/* For writing outside a handler. What is put there goes when control returns to the loop. */
struct wire *cedar_wire(struct cedar_connection *connection);
/* Fails it unless this is called again within that time; 0 lifts that. It starts at the timeout. */
void cedar_set_deadline(struct cedar_connection *connection, int seconds);
/* For a peer that must not crowd others out: its long messages keep to this. Borrows it, or NULL.
 */
void cedar_set_pace(struct cedar_connection *connection, struct pace *pace);
/* Enough is waiting to be sent that bulk should wait. */
bool cedar_is_congested(const struct cedar_connection *connection);
/* Has `has_room` called once, after other connections have had their turn. */
void cedar_await_room(struct cedar_connection *connection);

/* Ends it well, and returns its socket to be used afresh, or -1. Nothing may be waiting to be sent.
 */
int cedar_take_socket(struct cedar_connection *connection);
/* Hears no more, sends what is waiting, and closes: well, or if `failure` is not NULL for that. */
void cedar_finish(struct cedar_connection *connection, const char *failure);
/* At once, and with no callback. Not from the connection's own handlers. Accepts NULL. */
void cedar_destroy(struct cedar_connection *connection);

#endif
