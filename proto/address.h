/* address.h - hosts and ports as COLLECTOR_HOST lists them. */
#ifndef ALLOT_PROTO_ADDRESS_H
#define ALLOT_PROTO_ADDRESS_H

#include <sys/socket.h>

#include "config/config.h"
#include "proto/peer.h"

enum {
    DEFAULT_PORT = 9618
};

struct address {
    char host[256]; /* a name or a number, with no brackets */
    uint16_t port;
    char text[272]; /* "host:port" or "[::1]:port" */
};

typedef VEC(struct address) addressvec;

/* HOST, HOST:PORT, [V6], [V6]:PORT, a bare V6, or HTCondor's <HOST:PORT?...>. */
int address_parse(const char *text, struct address *address, struct allot_err *err);
/* Appends a list of those. An empty or NULL list is an error. */
int address_parse_list(const char *list, addressvec *addresses, struct allot_err *err);
/* Appends those of COLLECTOR_HOST. */
int address_list_of(const struct config *config, addressvec *addresses, struct allot_err *err);
/* Whether the text is an IPv4 or IPv6 address; or that or a name, with no port. */
bool address_is_numeric(const char *text);
bool address_is_host(const char *text);
bool address_is_ipv6(const struct address *address);
/* Whether it is numeric, and one of this machine's. */
bool address_is_local(const char *text);
void address_set(struct address *address, const char *host, uint16_t port);

/* Both may wait for DNS. The caller passes the list, unless NULL, to freeaddrinfo(). */
struct addrinfo *address_resolve(const char *host, uint16_t port, struct allot_err *err);
/* Fills in `peer->host` from its address. */
void address_find_host(struct peer *peer);

/* A socket's address as `struct peer` holds it. IPv4 within IPv6 is given as IPv4. */
void address_numeric(const struct sockaddr *socket_address, char text[PEER_ADDRESS_MAX]);

#endif
