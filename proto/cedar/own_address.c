#include "proto/cedar/own_address.h"

#include <bsd/string.h>
#include <stdio.h>

#include "proto/cedar/sinful.h"
#include "proto/interfaces.h"

/* Leaves the best of each protocol. */
static void keep_best(addressvec *addresses, const struct config *config)
{
    size_t other = 1;

    addresses_rank(addresses, ip_protocols_read(config, KNOB_ADVERTISE_IPV4_FIRST));
    while (other < addresses->count &&
           address_is_ipv6(&addresses->items[other]) == address_is_ipv6(&addresses->items[0]))
        other++;
    if (other < addresses->count)
        addresses->items[1] = addresses->items[other];
    if (addresses->count > 0)
        addresses->count = other < addresses->count ? 2 : 1;
}

static int find_public_address(const struct config *config, uint16_t port, struct sinful *own,
                               struct allot_err *err)
{
    const char *host = config_string(config, KNOB_TCP_FORWARDING_HOST);
    addressvec addresses;
    int rc = 0;

    if (host != NULL) {
        address_set(&own->address, host, port);
        if (sinful_resolve(own, err) < 0)
            return -1;
    }
    addresses = host != NULL ? sinful_addresses(own)
                             : interfaces_named(config, KNOB_NETWORK_INTERFACE, port);
    keep_best(&addresses, config);
    if (addresses.count > 0)
        sinful_set_addresses(own, &addresses);
    else
        rc = err_set(err, "there is none that ENABLE_IPV4 and ENABLE_IPV6 allow");
    vec_free(&addresses);
    return rc;
}

static int find_private_address(const struct config *config, uint16_t port, struct sinful *own,
                                struct allot_err *err)
{
    const char *network = config_string(config, KNOB_PRIVATE_NETWORK_NAME);
    addressvec addresses = interfaces_named(config, KNOB_PRIVATE_NETWORK_INTERFACE, port);
    int rc = 0;

    keep_best(&addresses, config);
    if (addresses.count > 0 && strcmp(addresses.items[0].host, own->address.host) != 0) {
        snprintf(own->private_address, sizeof(own->private_address), "<%s>",
                 addresses.items[0].text);
        strlcpy(own->private_network, network != NULL ? network : "", sizeof(own->private_network));
    } else if (addresses.count == 0 && config_is_set(config, KNOB_PRIVATE_NETWORK_INTERFACE)) {
        rc = config_fail(config, KNOB_PRIVATE_NETWORK_INTERFACE, err,
                         "it names no address of this machine");
    }
    vec_free(&addresses);
    return rc;
}

char *own_address(const struct config *config, uint16_t port, struct allot_err *err)
{
    const char *host = config_string(config, KNOB_FULL_HOSTNAME);
    struct sinful own = { 0 };

    if (find_public_address(config, port, &own, err) < 0) {
        err_prefix(err, "cannot tell our own address; set TCP_FORWARDING_HOST");
        return NULL;
    }
    if (find_private_address(config, port, &own, err) < 0)
        return NULL;
    return sinful_format(&own, host != NULL ? host : "");
}
