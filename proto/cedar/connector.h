/*
 * connector.h - getting a socket to a daemon. Each of its addresses is tried in turn; or, if it is
 * behind CCB, each of its brokers is asked to have it dial back.
 */
#ifndef ALLOT_PROTO_CEDAR_CONNECTOR_H
#define ALLOT_PROTO_CEDAR_CONNECTOR_H

#include "proto/cedar/sinful.h"
#include "proto/interfaces.h"

struct event_base;

/* Takes over a connected, non-blocking socket; or `fd` is -1, and `failure` says why. */
typedef void socket_handler(void *context, int fd, const char *failure);

/* The caller's side of CCB, which only a program with a command port can have. */
struct ccb_caller {
    /* Calls `done` once, and not before it returns. NULL with `err` filled if it cannot begin. */
    void *(*request)(void *self, const char *contact, socket_handler *done, void *context,
                     struct allot_err *err);
    /* Before `done` is called, and in its place. */
    void (*cancel)(void *request);
    void *self;
};

/* How daemons are reached from here. */
struct routing {
    struct ip_protocols protocols;
    char private_network[sizeof(((struct sinful *)0)->private_network)];
    const struct ccb_caller *ccb; /* NULL if nobody can dial back */
};

/* Sets all but `ccb`. */
void routing_configure(struct routing *routing, const struct config *config);

struct connector;

/*
 * Borrows `routing`. `to` is numeric, and has passed sinful_seen_from(). Its addresses or brokers
 * share the time. `done` is called once, from the event loop, after which the connector is gone.
 */
struct connector *connector_start(struct event_base *events, const struct routing *routing,
                                  const struct sinful *to, double timeout_s, socket_handler *done,
                                  void *context);
/* Keeps `done` from being called. Accepts NULL. */
void connector_cancel(struct connector *connector);

#endif
