/* route.h - one try at each address of each host in a list, in order. */
#ifndef ALLOT_PROTO_TLS_ROUTE_H
#define ALLOT_PROTO_TLS_ROUTE_H

#include "proto/address.h"
#include "proto/tls/link.h"

/* Set `hosts`, which the route then owns, and zero the rest. */
struct route {
    addressvec hosts;
    size_t next_host;
    struct addrinfo *resolved; /* of the host before that */
    const struct addrinfo *next_address;
    struct buf failures; /* "HOST: why" for each host that was tried */
    struct allot_err last_failure;
};

/* A link that is connecting to the next address, or NULL when none is left. Looks names up. */
struct link *route_next(struct route *route, const struct link_options *options, void *context);
/* Notes why that link never opened. */
void route_failed(struct route *route, const char *why);
/* HOST:PORT of that link. */
const char *route_host(const struct route *route);

/* Leaves it zeroed. */
void route_free(struct route *route);

#endif
