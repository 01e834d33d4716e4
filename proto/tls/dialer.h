/*
 * dialer.h - keeps a node connected to its manager. It tries the hosts in COLLECTOR_HOST in turn,
 * with short random pauses that grow, and begins again whenever the link closes.
 *
 * Once it has met one of a pair of managers, it keeps a link to each host. Its leader is then the
 * one that has told it of the highest epoch, until that link closes. No other is obeyed.
 */
#ifndef ALLOT_PROTO_TLS_DIALER_H
#define ALLOT_PROTO_TLS_DIALER_H

#include "proto/tls/link.h"

struct dialer;

struct dialer_handlers {
    /* To any manager. */
    void (*connected)(void *context);
    /* dialer_link() has become a link, and `lost` that it is NULL again. */
    void (*found)(void *context);
    void (*lost)(void *context);
    /* Only by the leader. */
    void (*called)(void *context, struct call *call);
};

/*
 * Reads COLLECTOR_HOST, PEER_TIMEOUT and the node's credentials. It logs the links that fail, and
 * warns of a certificate that will expire.
 */
struct dialer *dialer_create(struct event_base *events, struct ad_store *store,
                             const struct config *config, const struct dialer_handlers *handlers,
                             void *context, struct allot_err *err);
/* Closes the links, with their last callbacks. Accepts NULL. */
void dialer_destroy(struct dialer *dialer);

/*
 * For the next connections. It forgets epochs that are past, for a pool that was set back. A
 * failure changes nothing, and the node's name cannot change.
 */
int dialer_reload(struct dialer *dialer, const struct config *config, struct allot_err *err);

/* The name in the node's certificate, borrowed until the next reload. */
const char *dialer_name(const struct dialer *dialer);
/* To the leader, or NULL. */
struct link *dialer_link(const struct dialer *dialer);
/* The leader's, which is 0 for a manager that is alone. */
int64_t dialer_epoch(const struct dialer *dialer);

/* To any manager. */
bool dialer_is_connected(const struct dialer *dialer);
/* As link_request(), to each of them. */
void dialer_request_all(struct dialer *dialer, const char *verb, struct payload payload,
                        link_answered *answered, void *context);

#endif
