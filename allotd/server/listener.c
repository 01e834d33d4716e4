#include "allotd/server/listener.h"

#include <errno.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <limits.h>
#include <netdb.h>
#include <string.h>

#include "base/log.h"
#include "proto/interfaces.h"

enum {
    REST_US = 250000
};

struct listener {
    struct event_base *events;
    listener_accepted *accepted;
    void *context;
    uint16_t port;
    VEC(struct evconnlistener *) sockets;
    struct event *rested;
    bool is_failing; /* so that a shortage takes one line of the log */
};

static void on_accept(struct evconnlistener *socket, evutil_socket_t fd, struct sockaddr *from,
                      int from_len, void *context)
{
    struct listener *listener = context;

    (void)socket;
    (void)from_len;
    listener->is_failing = false;
    listener->accepted(listener->context, fd, from);
}

/* With no descriptor left, the socket would stay readable and the loop would spin. */
static void on_accept_error(struct evconnlistener *socket, void *context)
{
    struct listener *listener = context;

    if (!listener->is_failing)
        log_error("cannot accept connections for now: %s", strerror(errno));
    listener->is_failing = true;
    evconnlistener_disable(socket);
    evtimer_add(listener->rested, &(struct timeval){ .tv_usec = REST_US });
}

static void on_rested(evutil_socket_t fd, short what, void *context)
{
    struct listener *listener = context;

    (void)fd;
    (void)what;
    vec_foreach (socket, &listener->sockets)
        evconnlistener_enable(*socket);
}

/* An address that this machine lacks, as many lack ::1, is passed over. */
static int listen_on(struct listener *listener, const struct address *address,
                     struct allot_err *err)
{
    unsigned flags = LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE;
    struct addrinfo *found = address_resolve(address->host, address->port, err);
    struct evconnlistener *socket;
    int rc = 0;

    if (found == NULL)
        return -1;
    if (found->ai_family == AF_INET6)
        flags |= LEV_OPT_BIND_IPV6ONLY;
    socket = evconnlistener_new_bind(listener->events, on_accept, listener, flags, INT_MAX,
                                     found->ai_addr, (int)found->ai_addrlen);
    if (socket != NULL) {
        evconnlistener_set_error_cb(socket, on_accept_error);
        vec_push(&listener->sockets, socket);
        log_info("listening on %s", address->text);
    } else if (errno != EADDRNOTAVAIL && errno != EAFNOSUPPORT) {
        rc = err_sys(err, "cannot listen on %s", address->text);
    }
    freeaddrinfo(found);
    return rc;
}

static int listen_everywhere(struct listener *listener, const struct config *config,
                             struct allot_err *err)
{
    addressvec addresses = interfaces_to_bind(config, listener->port);
    int rc = 0;

    vec_foreach (address, &addresses)
        rc = rc < 0 ? rc : listen_on(listener, address, err);
    if (rc == 0 && listener->sockets.count == 0)
        rc =
            config_fail(config, KNOB_NETWORK_INTERFACE, err, "it names no address of this machine");
    vec_free(&addresses);
    return rc;
}

static int choose_port(struct listener *listener, const struct config *config,
                       struct allot_err *err)
{
    addressvec hosts = { 0 };
    int rc = 0;

    if (!config_is_set(config, KNOB_COLLECTOR_PORT) &&
        config_string(config, KNOB_COLLECTOR_HOST) != NULL)
        rc = address_list_of(config, &hosts, err);
    listener->port =
        hosts.count > 0 ? hosts.items[0].port : (uint16_t)config_int(config, KNOB_COLLECTOR_PORT);
    vec_free(&hosts);
    return rc;
}

struct listener *listener_create(struct event_base *events, const struct config *config,
                                 listener_accepted *accepted, void *context, struct allot_err *err)
{
    struct listener *listener = xmalloc(sizeof(*listener));

    *listener = (struct listener){
        .events = events,
        .accepted = accepted,
        .context = context,
        .rested = must_alloc(evtimer_new(events, on_rested, listener)),
    };
    if (choose_port(listener, config, err) == 0 && listen_everywhere(listener, config, err) == 0)
        return listener;
    listener_destroy(listener);
    return NULL;
}

void listener_destroy(struct listener *listener)
{
    if (listener == NULL)
        return;
    vec_foreach (socket, &listener->sockets)
        evconnlistener_free(*socket);
    vec_free(&listener->sockets);
    event_free(listener->rested);
    free(listener);
}

uint16_t listener_port(const struct listener *listener)
{
    return listener->port;
}
