#include "proto/cedar/sinful.h"

#include <bsd/string.h>
#include <ctype.h>
#include <netdb.h>
#include <stdio.h>

#include "base/buf.h"
#include "base/text.h"

static void add_decoded(struct buf *out, struct span text)
{
    for (size_t i = 0; i < text.len; i++) {
        if (text.data[i] == '%' && i + 2 < text.len && isxdigit((unsigned char)text.data[i + 1]) &&
            isxdigit((unsigned char)text.data[i + 2])) {
            char digits[] = { text.data[i + 1], text.data[i + 2], '\0' };

            buf_putc(out, (char)strtol(digits, NULL, 16));
            i += 2;
        } else {
            buf_putc(out, text.data[i]);
        }
    }
}

static void add_parameter(struct buf *out, const char *name, const char *value)
{
    if (value[0] == '\0')
        return;
    buf_printf(out, "%s=", name);
    for (; *value != '\0'; value++) {
        if (isalnum((unsigned char)*value) || strchr("._-:#[]+", *value) != NULL)
            buf_putc(out, *value);
        else
            buf_printf(out, "%%%02x", (unsigned char)*value);
    }
    buf_putc(out, '&');
}

static int read_parameter(struct sinful *sinful, struct span parameter, struct allot_err *err)
{
    const struct {
        const char *prefix;
        char *value;
        size_t size;
    } fields[] = {
        { "sock=", sinful->endpoint, sizeof(sinful->endpoint) },
        { "addrs=", sinful->addrs, sizeof(sinful->addrs) },
        { "CCBID=", sinful->ccb_contacts, sizeof(sinful->ccb_contacts) },
        { "PrivNet=", sinful->private_network, sizeof(sinful->private_network) },
        { "PrivAddr=", sinful->private_address, sizeof(sinful->private_address) },
    };
    struct buf value = { 0 };
    int rc = 0;

    for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
        if (!text_starts(parameter.data, fields[i].prefix))
            continue;
        add_decoded(&value, span_after(parameter, strlen(fields[i].prefix)));
        if (strlcpy(fields[i].value, buf_text(&value), fields[i].size) >= fields[i].size)
            rc = err_set(err, "what follows %s is longer than %zu bytes", fields[i].prefix,
                         fields[i].size - 1);
    }
    buf_free(&value);
    return rc;
}

int sinful_parse(const char *text, struct sinful *sinful, struct allot_err *err)
{
    const char *start = text + (text[0] == '<');
    char *host_and_port = xstrndup(start, strcspn(start, "?>"));
    struct span rest = span_of(start + strlen(host_and_port));
    struct span parameter;
    int rc;

    *sinful = (struct sinful){ 0 };
    rc = address_parse(host_and_port, &sinful->address, err);
    while (rc == 0 && span_next_word(&rest, "?&;>", &parameter))
        rc = read_parameter(sinful, parameter, err);
    free(host_and_port);
    return rc;
}

char *sinful_format(const struct sinful *sinful, const char *alias)
{
    struct buf text = { 0 };

    buf_printf(&text, "<%s?", sinful->address.text);
    add_parameter(&text, "PrivAddr", sinful->private_address);
    add_parameter(&text, "PrivNet", sinful->private_network);
    add_parameter(&text, "addrs", sinful->addrs);
    add_parameter(&text, "alias", alias);
    buf_puts(&text, "noUDP&");
    add_parameter(&text, "sock", sinful->endpoint);
    text.data[text.len - 1] = '>';
    return buf_take(&text);
}

static void replace_all(char *text, char old, char new)
{
    while ((text = strchr(text, old)) != NULL)
        *text = new;
}

addressvec sinful_addresses(const struct sinful *sinful)
{
    strvec listed = text_split(sinful->addrs, "+");
    addressvec addresses = { 0 };
    struct address address;

    vec_foreach (text, &listed) {
        replace_all(*text, '-', ':');
        if (address_parse(*text, &address, NULL) == 0 && address_is_numeric(address.host))
            vec_push(&addresses, address);
    }
    if (addresses.count == 0)
        vec_push(&addresses, sinful->address);
    strvec_free(&listed);
    return addresses;
}

void sinful_set_addresses(struct sinful *sinful, const addressvec *addresses)
{
    size_t len = 0;

    sinful->address = addresses->items[0];
    vec_foreach (address, addresses) {
        if (len + strlen("+") + strlen(address->text) < sizeof(sinful->addrs))
            len += (size_t)snprintf(sinful->addrs + len, sizeof(sinful->addrs) - len, "%s%s",
                                    len > 0 ? "+" : "", address->text);
    }
    replace_all(sinful->addrs, ':', '-');
}

int sinful_resolve(struct sinful *sinful, struct allot_err *err)
{
    addressvec addresses = { 0 };
    struct addrinfo *found;

    if (address_is_numeric(sinful->address.host))
        return 0;
    if ((found = address_resolve(sinful->address.host, sinful->address.port, err)) == NULL)
        return -1;
    for (const struct addrinfo *one = found; one != NULL; one = one->ai_next) {
        char number[PEER_ADDRESS_MAX];
        struct address address;

        address_numeric(one->ai_addr, number);
        address_set(&address, number, sinful->address.port);
        vec_push(&addresses, address);
    }
    sinful_set_addresses(sinful, &addresses);
    vec_free(&addresses);
    freeaddrinfo(found);
    return 0;
}

struct sinful sinful_seen_from(const struct sinful *sinful, const char *private_network)
{
    struct sinful seen = *sinful;

    if (private_network[0] == '\0' || strcmp(sinful->private_network, private_network) != 0)
        return seen;
    if (sinful_parse(sinful->private_address, &seen, NULL) < 0)
        seen = *sinful;
    if (seen.endpoint[0] == '\0')
        memcpy(seen.endpoint, sinful->endpoint, sizeof(seen.endpoint));
    seen.ccb_contacts[0] = '\0';
    return seen;
}
