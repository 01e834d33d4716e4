/* network.h - a range of IP addresses. */
#ifndef ALLOT_PROTO_NETWORK_H
#define ALLOT_PROTO_NETWORK_H

#include <netinet/in.h>
#include <stdbool.h>

/* IPv4 is held as its range within IPv6. */
struct network {
    struct in6_addr base;
    unsigned prefix_bits;
};

/* An address, perhaps in brackets, with an optional /BITS or /MASK; or the likes of 10.3.*. */
bool network_parse(const char *text, struct network *network);
bool network_contains(const struct network *network, const struct network *address);

#endif
