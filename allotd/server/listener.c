#include "allotd/server/listener.h"

#include <errno.h>
#include <event2/event.h>
#include <event2/listener.h>
#include <limits.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "config/daemon_role.h"
#include "proto/interfaces.h"

enum {
    REST_US = 250000
};

struct listener {
    struct event_base *events;
    socket_receiver *accepted;
    void *context;
    uint16_t port;
    VEC(struct evconnlistener *) sockets;
    struct shared_port *shared_port; /* NULL unless we are behind one */
    char *address_file;              /* NULL unless we wrote one */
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
    if (from->sa_family == AF_UNIX)
        shared_port_adopt(listener->shared_port, fd);
    else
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

static uint16_t port_of(int fd)
{
    struct sockaddr_in6 bound = { 0 }; /* IPv4 has its port in the same place */

    getsockname(fd, (struct sockaddr *)&bound, &(socklen_t){ sizeof(bound) });
    return ntohs(bound.sin6_port);
}

static int listen_at(struct listener *listener, int bound_fd, struct allot_err *err)
{
    struct evconnlistener *socket =
        evconnlistener_new(listener->events, on_accept, listener,
                           LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC, INT_MAX, bound_fd);

    if (socket == NULL)
        return err_sys(err, "cannot listen on the socket %d", bound_fd);
    evconnlistener_set_error_cb(socket, on_accept_error);
    vec_push(&listener->sockets, socket);
    return 0;
}

/* An address that this machine lacks, as many lack ::1, is passed over. Port 0 becomes a free one.
 */
static int listen_on(struct listener *listener, const char *host, uint16_t *port,
                     struct allot_err *err)
{
    unsigned flags = LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE;
    struct addrinfo *found = address_resolve(host, *port, err);
    struct evconnlistener *socket;
    struct address address;
    int rc = 0;

    if (found == NULL)
        return -1;
    address_set(&address, host, *port);
    if (found->ai_family == AF_INET6)
        flags |= LEV_OPT_BIND_IPV6ONLY;
    socket = evconnlistener_new_bind(listener->events, on_accept, listener, flags, INT_MAX,
                                     found->ai_addr, (int)found->ai_addrlen);
    if (socket != NULL) {
        evconnlistener_set_error_cb(socket, on_accept_error);
        vec_push(&listener->sockets, socket);
        *port = port_of(evconnlistener_get_fd(socket));
        address_set(&address, host, *port);
        log_info("listening on %s", address.text);
    } else if (errno != EADDRNOTAVAIL && errno != EAFNOSUPPORT) {
        rc = err_sys(err, "cannot listen on %s", address.text);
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
        rc = rc < 0 ? rc : listen_on(listener, address->host, &listener->port, err);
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

static int listen_behind_shared_port(struct listener *listener, const struct config *config,
                                     const struct invocation *invocation, struct allot_err *err)
{
    int fd = invocation->inheritance.shared_port_fd;

    listener->shared_port =
        shared_port_create(listener->events, listener->accepted, listener->context);
    if (invocation->inheritance.shared_port_id == NULL)
        fd = shared_port_bind(listener->shared_port, config, invocation->sock, err);
    if (fd < 0 || listen_at(listener, fd, err) < 0)
        return -1;
    log_info("listening behind condor_shared_port, as %s", invocation_shared_port_id(invocation));
    return 0;
}

static int listen_for_pool(struct listener *listener, const struct config *config,
                           const struct invocation *invocation, struct allot_err *err)
{
    enum daemon_role role = daemon_role_of(config);

    if (choose_port(listener, config, err) < 0)
        return -1;
    vec_foreach (fd, &invocation->inheritance.tcp_fds) {
        if (listen_at(listener, *fd, err) < 0)
            return -1;
    }
    if (invocation_shared_port_id(invocation) != NULL)
        return listen_behind_shared_port(listener, config, invocation, err);
    if (invocation->inheritance.tcp_fds.count > 0) {
        listener->port = port_of(invocation->inheritance.tcp_fds.items[0]);
        return 0;
    }
    /* A negotiator is found through its ad, and the port in the config is the collector's. */
    if (invocation->port != 0 || role == DAEMON_ROLE_NEGOTIATOR)
        listener->port = invocation->port;
    return role == DAEMON_ROLE_SHADOW ? 0 : listen_everywhere(listener, config, err);
}

static int listen_for_commands(struct listener *listener, const struct config *config,
                               struct allot_err *err)
{
    uint16_t port = 0;
    char *line;
    int rc;

    if (listen_on(listener, "127.0.0.1", &port, err) < 0)
        return -1;
    listener->address_file = path_join(config_string(config, KNOB_STATE_DIR), LOCAL_ADDRESS_FILE);
    line = xasprintf("127.0.0.1:%u\n", port);
    rc = file_replace(listener->address_file, span_of(line), 0644, err);
    free(line);
    return rc;
}

struct listener *listener_create(struct event_base *events, const struct config *config,
                                 const struct invocation *invocation, socket_receiver *accepted,
                                 void *context, struct allot_err *err)
{
    struct listener *listener = xmalloc(sizeof(*listener));

    *listener = (struct listener){
        .events = events,
        .accepted = accepted,
        .context = context,
        .rested = must_alloc(evtimer_new(events, on_rested, listener)),
    };
    if (listen_for_pool(listener, config, invocation, err) == 0 &&
        (daemon_role_of(config) == DAEMON_ROLE_NONE ||
         listen_for_commands(listener, config, err) == 0))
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
    shared_port_destroy(listener->shared_port);
    if (listener->address_file != NULL)
        unlink(listener->address_file);
    free(listener->address_file);
    event_free(listener->rested);
    free(listener);
}

uint16_t listener_port(const struct listener *listener)
{
    return listener->port;
}
