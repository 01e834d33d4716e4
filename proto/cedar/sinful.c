#include "proto/cedar/sinful.h"

#include <netdb.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

/* HTCondor allows only letters, digits and "._-" in the name, so nothing in it is escaped. */
static int read_endpoint(struct sinful *sinful, struct span name, struct allot_err *err)
{
    if (name.len >= sizeof(sinful->endpoint))
        return err_set(err, "the name after sock= is too long");
    snprintf(sinful->endpoint, sizeof(sinful->endpoint), "%.*s", SPAN_ARGS(name));
    return 0;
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
    while (rc == 0 && span_next_word(&rest, "?&;>", &parameter)) {
        if (text_starts(parameter.data, "sock="))
            rc = read_endpoint(sinful, span_after(parameter, strlen("sock=")), err);
        else if (text_starts(parameter.data, "CCBID="))
            sinful->has_broker = true;
    }
    free(host_and_port);
    return rc;
}

int sinful_resolve(struct sinful *sinful, struct allot_err *err)
{
    struct addrinfo *found = address_resolve(sinful->address.host, sinful->address.port, err);
    const struct addrinfo *best = found;
    char number[PEER_ADDRESS_MAX];

    if (found == NULL)
        return -1;
    while (best != NULL && best->ai_family != AF_INET)
        best = best->ai_next;
    address_numeric((best != NULL ? best : found)->ai_addr, number);
    address_set(&sinful->address, number, sinful->address.port);
    freeaddrinfo(found);
    return 0;
}

char *sinful_format(const struct address *numeric, const char *alias)
{
    char listed[sizeof(numeric->text)];

    for (size_t i = 0; i < sizeof(listed); i++)
        listed[i] = (char)(numeric->text[i] == ':' ? '-' : numeric->text[i]);
    return xasprintf("<%s?addrs=%s&alias=%s&noUDP>", numeric->text, listed, alias);
}
