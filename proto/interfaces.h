/* interfaces.h - this machine's addresses, and which of several addresses to use. */
#ifndef ALLOT_PROTO_INTERFACES_H
#define ALLOT_PROTO_INTERFACES_H

#include "proto/address.h"

struct ip_protocols {
    bool has_ipv4;
    bool has_ipv6;
    bool prefers_ipv4;
};

/* ENABLE_IPV4 and ENABLE_IPV6. `preference` is the knob that says whether IPv4 comes first. */
struct ip_protocols ip_protocols_read(const struct config *config, const char *preference);

/*
 * Sorts numeric addresses: public before private, and then by protocol. Drops those of a protocol
 * that is off, and loopback's unless there are no others.
 */
void addresses_rank(addressvec *addresses, struct ip_protocols protocols);

/* The addresses that a knob such as NETWORK_INTERFACE names. The caller frees both lists. */
addressvec interfaces_named(const struct config *config, const char *knob, uint16_t port);
/* Those to listen on. They may be wildcards, or addresses that the machine lacks. */
addressvec interfaces_to_bind(const struct config *config, uint16_t port);

#endif
