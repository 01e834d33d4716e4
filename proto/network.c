#include "proto/network.h"

#include <arpa/inet.h>
#include <limits.h>
#include <string.h>

#include "base/buf.h"
#include "base/text.h"

enum {
    IPV4_BITS = 32,
    IPV6_BITS = 128,
    IPV4_OFFSET_BITS = IPV6_BITS - IPV4_BITS,
    IPV4_PARTS = 4,
    IPV6_PART_BITS = 16,
};

static bool parse_address(const char *text, struct in6_addr *address, bool *is_ipv4)
{
    char *mapped = xasprintf("::ffff:%s", text);
    bool parsed;

    *is_ipv4 = strchr(text, ':') == NULL;
    parsed = inet_pton(AF_INET6, *is_ipv4 ? mapped : text, address) == 1 &&
             (!*is_ipv4 || strchr(text, '.') != NULL);
    free(mapped);
    return parsed;
}

static bool parse_prefix(const char *text, bool is_ipv4, unsigned *prefix_bits)
{
    struct in_addr mask;
    int64_t bits;

    if (is_ipv4 && inet_pton(AF_INET, text, &mask) == 1) {
        uint32_t host_part = ~ntohl(mask.s_addr);

        if ((host_part & (host_part + 1)) != 0)
            return false;
        bits = __builtin_popcount(mask.s_addr);
    } else if (!text_to_int(text, &bits) || bits < 0 || bits > (is_ipv4 ? IPV4_BITS : IPV6_BITS)) {
        return false;
    }
    *prefix_bits = (unsigned)bits + (is_ipv4 ? IPV4_OFFSET_BITS : 0);
    return true;
}

/* Copies `text` without brackets, with 10.3.* as 10.3.0.0/16 and 2001:db8:* as 2001:db8::/32. */
static char *plain_spelling(const char *text)
{
    const char *star = strchr(text, '*');
    bool is_wild = star != NULL && star > text && strchr(".:", star[-1]) != NULL &&
                   star[strspn(star, ".:*]")] == '\0';
    struct buf plain = { 0 };
    size_t parts = 0;

    for (; *text != '\0' && !(is_wild && text == star); text++) {
        parts += *text == '.' || *text == ':';
        if (*text != '[' && *text != ']')
            buf_putc(&plain, *text);
    }
    if (is_wild && star[-1] == ':') {
        buf_printf(&plain, ":/%zu", parts * IPV6_PART_BITS);
    } else if (is_wild) {
        for (size_t i = parts; i < IPV4_PARTS; i++)
            buf_puts(&plain, i > parts ? ".0" : "0");
        buf_printf(&plain, "/%zu", parts * CHAR_BIT);
    }
    return buf_take(&plain);
}

bool network_parse(const char *text, struct network *network)
{
    char *plain = plain_spelling(text);
    char *slash = strchr(plain, '/');
    bool is_ipv4;
    bool parsed;

    if (slash != NULL)
        *slash = '\0';
    network->prefix_bits = IPV6_BITS;
    parsed = parse_address(plain, &network->base, &is_ipv4) &&
             (slash == NULL || parse_prefix(slash + 1, is_ipv4, &network->prefix_bits));
    free(plain);
    return parsed;
}

bool network_contains(const struct network *network, const struct network *address)
{
    const uint8_t *ours = network->base.s6_addr;
    const uint8_t *theirs = address->base.s6_addr;
    size_t bytes = network->prefix_bits / CHAR_BIT;
    unsigned bits = network->prefix_bits % CHAR_BIT;

    return memcmp(ours, theirs, bytes) == 0 &&
           (bits == 0 || (ours[bytes] ^ theirs[bytes]) >> (CHAR_BIT - bits) == 0);
}
