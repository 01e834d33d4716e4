#include "proto/address.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

enum {
    MAPPED_IPV4_OFFSET = 12
};

/* Cuts `text` in place into its host and its port, which stays NULL if there is none. */
static bool split_host_and_port(char *text, char **host, char **port)
{
    char *colon = strchr(text, ':');
    char *bracket = strchr(text, ']');

    *host = text;
    if (text[0] == '[') {
        if (bracket == NULL || (bracket[1] != '\0' && bracket[1] != ':'))
            return false;
        *host = text + 1;
        *port = bracket[1] == ':' ? bracket + 2 : NULL;
        *bracket = '\0';
    } else if (colon != NULL && colon == strrchr(text, ':')) {
        *port = colon + 1;
        *colon = '\0';
    }
    return **host != '\0';
}

int address_parse(const char *text, struct address *address, struct allot_err *err)
{
    const char *start = text + (text[0] == '<');
    char *copy = xstrndup(start, strcspn(start, "?>"));
    char *host;
    char *port = NULL;
    int64_t number = DEFAULT_PORT;
    int rc = 0;

    if (!split_host_and_port(copy, &host, &port) || strlen(host) >= sizeof(address->host)) {
        rc = err_set(err, "\"%s\" is not HOST, HOST:PORT or [ADDRESS]:PORT", text);
    } else if (port != NULL && (!text_to_int(port, &number) || number < 0 || number > UINT16_MAX)) {
        rc = err_set(err, "the port in \"%s\" is not a number up to %d", text, UINT16_MAX);
    } else {
        address_set(address, host, (uint16_t)number);
    }
    free(copy);
    return rc;
}

bool address_is_numeric(const char *text)
{
    struct in6_addr scratch;

    return inet_pton(AF_INET, text, &scratch) == 1 || inet_pton(AF_INET6, text, &scratch) == 1;
}

bool address_is_host(const char *text)
{
    return address_is_numeric(text) || peer_name_is_valid(text);
}

bool address_is_ipv6(const struct address *address)
{
    return address->text[0] == '[';
}

void address_set(struct address *address, const char *host, uint16_t port)
{
    bool needs_brackets = strchr(host, ':') != NULL;

    snprintf(address->host, sizeof(address->host), "%s", host);
    snprintf(address->text, sizeof(address->text), needs_brackets ? "[%.255s]:%u" : "%.255s:%u",
             host, port);
    address->port = port;
}

int address_parse_list(const char *list, addressvec *addresses, struct allot_err *err)
{
    strvec words = text_split(list != NULL ? list : "", LIST_SEPARATORS);
    int rc = words.count > 0 ? 0 : err_set(err, "no host is named");

    for (size_t i = 0; rc == 0 && i < words.count; i++) {
        struct address address;

        rc = address_parse(words.items[i], &address, err);
        if (rc == 0)
            vec_push(addresses, address);
    }
    strvec_free(&words);
    return rc;
}

struct addrinfo *address_resolve(const char *host, uint16_t port, struct allot_err *err)
{
    struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
    struct addrinfo *found;
    char service[sizeof("65535")];
    int failure;

    snprintf(service, sizeof(service), "%u", port);
    failure = getaddrinfo(host, service, &hints, &found);
    if (failure != 0) {
        err_set(err, "cannot look up %s: %s", host, gai_strerror(failure));
        return NULL;
    }
    return found;
}

void address_numeric(const struct sockaddr *socket_address, char text[PEER_ADDRESS_MAX])
{
    const struct sockaddr_in *v4 = (const void *)socket_address;
    const struct sockaddr_in6 *v6 = (const void *)socket_address;

    if (socket_address->sa_family == AF_INET)
        inet_ntop(AF_INET, &v4->sin_addr, text, PEER_ADDRESS_MAX);
    else if (socket_address->sa_family != AF_INET6)
        text[0] = '\0';
    else if (IN6_IS_ADDR_V4MAPPED(&v6->sin6_addr))
        inet_ntop(AF_INET, v6->sin6_addr.s6_addr + MAPPED_IPV4_OFFSET, text, PEER_ADDRESS_MAX);
    else
        inet_ntop(AF_INET6, &v6->sin6_addr, text, PEER_ADDRESS_MAX);
}

static bool name_has_address(const char *name, const char *numeric)
{
    struct addrinfo *found = address_resolve(name, 0, NULL);
    bool has = false;

    if (found == NULL)
        return false;
    for (const struct addrinfo *one = found; one != NULL && !has; one = one->ai_next) {
        char text[PEER_ADDRESS_MAX];

        address_numeric(one->ai_addr, text);
        has = strcmp(text, numeric) == 0;
    }
    freeaddrinfo(found);
    return has;
}

bool address_is_local(const char *text)
{
    struct addrinfo *found = address_is_numeric(text) ? address_resolve(text, 0, NULL) : NULL;
    int fd = found != NULL ? socket(found->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
    bool is_local = fd >= 0 && bind(fd, found->ai_addr, found->ai_addrlen) == 0;

    if (fd >= 0)
        close(fd);
    if (found != NULL)
        freeaddrinfo(found);
    return is_local;
}

void address_find_host(struct peer *peer)
{
    struct addrinfo *found = address_resolve(peer->address, 0, NULL);

    /* Whoever owns an address may give it any name, so the name must lead back to it. */
    if (found == NULL ||
        getnameinfo(found->ai_addr, found->ai_addrlen, peer->host, sizeof(peer->host), NULL, 0,
                    NI_NAMEREQD) != 0 ||
        !name_has_address(peer->host, peer->address))
        peer->host[0] = '\0';
    if (found != NULL)
        freeaddrinfo(found);
}

int address_list_of(const struct config *config, addressvec *addresses, struct allot_err *err)
{
    struct allot_err cause;

    if (address_parse_list(config_string(config, KNOB_COLLECTOR_HOST), addresses, &cause) < 0)
        return config_fail(config, KNOB_COLLECTOR_HOST, err, "%s", cause.text);
    return 0;
}
