#include "proto/tls/route.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <unistd.h>

static const struct address *current_host(const struct route *route)
{
    return &route->hosts.items[route->next_host - 1];
}

const char *route_host(const struct route *route)
{
    return current_host(route)->text;
}

void route_failed(struct route *route, const char *why)
{
    /* A host often has addresses on which nothing listens. Any other cause says more. */
    if (route->last_failure.text[0] == '\0' || strcmp(why, strerror(ECONNREFUSED)) != 0)
        err_set(&route->last_failure, "%s", why);
}

static void leave_host(struct route *route)
{
    if (route->last_failure.text[0] != '\0')
        buf_printf(&route->failures, "%s%s: %s", route->failures.len > 0 ? "; " : "",
                   route_host(route), route->last_failure.text);
    route->last_failure.text[0] = '\0';
    if (route->resolved != NULL)
        freeaddrinfo(route->resolved);
    route->next_address = route->resolved = NULL;
}

static int start_connecting(struct route *route, const struct addrinfo *address)
{
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd >= 0 &&
        (connect(fd, address->ai_addr, address->ai_addrlen) == 0 || errno == EINPROGRESS))
        return fd;
    if (route->last_failure.text[0] == '\0')
        route_failed(route, strerror(errno));
    if (fd >= 0)
        close(fd);
    return -1;
}

struct link *route_next(struct route *route, const struct link_options *options, void *context)
{
    for (;;) {
        const struct addrinfo *address = route->next_address;

        if (address != NULL) {
            int fd = start_connecting(route, address);
            struct link *link;

            route->next_address = address->ai_next;
            if (fd < 0)
                continue;
            link = link_create(options, fd, current_host(route)->host, context);
            address_numeric(address->ai_addr, link_peer(link)->address);
            return link;
        }
        leave_host(route);
        if (route->next_host == route->hosts.count)
            return NULL;
        route->next_host++;
        route->next_address = route->resolved = address_resolve(
            current_host(route)->host, current_host(route)->port, &route->last_failure);
    }
}

void route_free(struct route *route)
{
    leave_host(route);
    route->next_host = 0;
    buf_free(&route->failures);
    vec_free(&route->hosts);
}
