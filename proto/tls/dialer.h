/*
 * dialer.h - keeps a node connected to one of the hosts in COLLECTOR_HOST. It tries them in turn,
 * with short random pauses that grow, and begins again whenever the link closes.
 */
#ifndef ALLOT_PROTO_TLS_DIALER_H
#define ALLOT_PROTO_TLS_DIALER_H

#include "proto/tls/link.h"

struct dialer;

/*
 * Reads COLLECTOR_HOST, PEER_TIMEOUT and the node's credentials. The handlers hear only of links
 * that opened; the dialer logs the rest, and warns of a certificate that will expire.
 */
struct dialer *dialer_create(struct event_base *events, struct ad_store *store,
                             const struct config *config, const struct link_handlers *handlers,
                             void *context, struct allot_err *err);
/* Closes the link, with its last callbacks. Accepts NULL. */
void dialer_destroy(struct dialer *dialer);

/* For the next connection. A failure changes nothing, and the node's name cannot change. */
int dialer_reload(struct dialer *dialer, const struct config *config, struct allot_err *err);

/* The name in the node's certificate, borrowed until the next reload. */
const char *dialer_name(const struct dialer *dialer);
/* NULL except between `opened` and `closed`. */
struct link *dialer_link(const struct dialer *dialer);

#endif
