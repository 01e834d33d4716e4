#include "proto/interfaces.h"

#include <fnmatch.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <string.h>

#include "base/text.h"
#include "proto/network.h"

enum address_scope {
    SCOPE_LOOPBACK,
    SCOPE_LINK,
    SCOPE_PRIVATE,
    SCOPE_PUBLIC,
};

static enum address_scope scope_of(const struct address *address)
{
    static const struct {
        const char *range;
        enum address_scope scope;
    } ranges[] = {
        { "127.0.0.0/8", SCOPE_LOOPBACK },   { "::1", SCOPE_LOOPBACK },
        { "169.254.0.0/16", SCOPE_LINK },    { "fe80::/10", SCOPE_LINK },
        { "10.0.0.0/8", SCOPE_PRIVATE },     { "172.16.0.0/12", SCOPE_PRIVATE },
        { "192.168.0.0/16", SCOPE_PRIVATE }, { "fc00::/7", SCOPE_PRIVATE },
    };
    struct network own, range;

    if (!network_parse(address->host, &own))
        return SCOPE_PUBLIC;
    for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
        if (network_parse(ranges[i].range, &range) && network_contains(&range, &own))
            return ranges[i].scope;
    }
    return SCOPE_PUBLIC;
}

static bool is_enabled(const struct config *config, const char *knob)
{
    const char *value = config_string(config, knob);

    return value == NULL || (strcasecmp(value, "false") != 0 && strcmp(value, "0") != 0);
}

struct ip_protocols ip_protocols_read(const struct config *config, const char *preference)
{
    return (struct ip_protocols){
        .has_ipv4 = is_enabled(config, KNOB_ENABLE_IPV4),
        .has_ipv6 = is_enabled(config, KNOB_ENABLE_IPV6),
        .prefers_ipv4 = config_bool(config, preference),
    };
}

static bool is_usable(const struct address *address, struct ip_protocols protocols)
{
    return address_is_ipv6(address) ? protocols.has_ipv6 : protocols.has_ipv4;
}

static bool is_better(const struct address *a, const struct address *b, bool prefers_ipv4)
{
    if (scope_of(a) != scope_of(b))
        return scope_of(a) > scope_of(b);
    return address_is_ipv6(a) != address_is_ipv6(b) && address_is_ipv6(b) == prefers_ipv4;
}

/* By insertion, which keeps equals in their order. */
void addresses_rank(addressvec *addresses, struct ip_protocols protocols)
{
    struct address *items = addresses->items;
    size_t kept = 0;

    for (size_t i = 0; i < addresses->count; i++) {
        struct address next = items[i];
        size_t at = kept;

        if (!is_usable(&next, protocols))
            continue;
        for (; at > 0 && is_better(&next, &items[at - 1], protocols.prefers_ipv4); at--)
            items[at] = items[at - 1];
        items[at] = next;
        kept++;
    }
    while (kept > 0 && scope_of(&items[kept - 1]) == SCOPE_LOOPBACK &&
           scope_of(&items[0]) != SCOPE_LOOPBACK)
        kept--;
    addresses->count = kept;
}

static void add_once(addressvec *addresses, const char *host, uint16_t port)
{
    struct address address;

    vec_foreach (known, addresses) {
        if (strcmp(known->host, host) == 0)
            return;
    }
    address_set(&address, host, port);
    vec_push(addresses, address);
}

/* `family` may be AF_UNSPEC. */
static void add_matching(addressvec *addresses, const char *pattern, int family, uint16_t port)
{
    struct ifaddrs *interfaces;

    if (getifaddrs(&interfaces) < 0)
        return;
    for (const struct ifaddrs *one = interfaces; one != NULL; one = one->ifa_next) {
        char host[PEER_ADDRESS_MAX] = "";

        if (one->ifa_addr != NULL && (one->ifa_flags & IFF_UP) != 0 &&
            (family == AF_UNSPEC || family == one->ifa_addr->sa_family))
            address_numeric(one->ifa_addr, host);
        /* A link-local address means nothing without its interface. */
        if (host[0] != '\0' && !text_starts(host, "fe80:") &&
            (fnmatch(pattern, one->ifa_name, 0) == 0 || fnmatch(pattern, host, 0) == 0))
            add_once(addresses, host, port);
    }
    freeifaddrs(interfaces);
}

static void add_named(addressvec *addresses, const char *pattern, uint16_t port)
{
    if (strcmp(pattern, "0.0.0.0") == 0)
        add_matching(addresses, "*", AF_INET, port);
    else if (strcmp(pattern, "::") == 0)
        add_matching(addresses, "*", AF_INET6, port);
    else if (address_is_numeric(pattern))
        add_once(addresses, pattern, port);
    else
        add_matching(addresses, pattern, AF_UNSPEC, port);
}

addressvec interfaces_named(const struct config *config, const char *knob, uint16_t port)
{
    strvec patterns = config_list(config, knob);
    addressvec addresses = { 0 };

    vec_foreach (pattern, &patterns)
        add_named(&addresses, *pattern, port);
    strvec_free(&patterns);
    return addresses;
}

static bool has_item(const strvec *items, const char *text)
{
    vec_foreach (item, items) {
        if (strcmp(*item, text) == 0)
            return true;
    }
    return false;
}

/* Those of one protocol. Its wildcard leaves no room for any other. */
static void add_to_bind(addressvec *bound, const struct config *config, const char *wildcard,
                        uint16_t port)
{
    static const char *const knobs[] = { KNOB_NETWORK_INTERFACE, KNOB_PRIVATE_NETWORK_INTERFACE };
    bool is_ipv6 = strchr(wildcard, ':') != NULL;
    bool binds_all = config_bool(config, KNOB_BIND_ALL_INTERFACES);

    for (size_t i = 0; i < ARRAY_SIZE(knobs); i++) {
        strvec patterns = config_list(config, knobs[i]);

        binds_all |= has_item(&patterns, "*") || has_item(&patterns, wildcard);
        strvec_free(&patterns);
    }
    if (binds_all)
        add_once(bound, wildcard, port);
    for (size_t i = 0; !binds_all && i < ARRAY_SIZE(knobs); i++) {
        addressvec named = interfaces_named(config, knobs[i], port);

        vec_foreach (address, &named) {
            if (address_is_ipv6(address) == is_ipv6)
                add_once(bound, address->host, port);
        }
        vec_free(&named);
    }
}

addressvec interfaces_to_bind(const struct config *config, uint16_t port)
{
    addressvec bound = { 0 };

    if (is_enabled(config, KNOB_ENABLE_IPV4))
        add_to_bind(&bound, config, "0.0.0.0", port);
    if (is_enabled(config, KNOB_ENABLE_IPV6))
        add_to_bind(&bound, config, "::", port);
    return bound;
}
