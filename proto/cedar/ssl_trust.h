/*
 * ssl_trust.h - the certificate that the SSL method shows, and the users of clients' certificates.
 */
#ifndef ALLOT_PROTO_CEDAR_SSL_TRUST_H
#define ALLOT_PROTO_CEDAR_SSL_TRUST_H

#include "proto/cedar/security.h"

struct ssl_trust;

/* `*trust` is NULL if none of the AUTH_SSL_SERVER_CERTFILE can be read with its key. */
int ssl_trust_load(const struct config *config, struct ssl_trust **loaded, struct allot_err *err);
/* Sessions made with it go on. Accepts NULL. */
void ssl_trust_destroy(struct ssl_trust *trust);

/* A server's session, which asks for a certificate and refuses one that it cannot verify. */
SSL *ssl_trust_session(const struct ssl_trust *trust);
/* After the handshake. Without a certificate that is mapped, or a `trust`, it is a stranger. */
int ssl_trust_identify(const struct ssl_trust *trust, const SSL *session, struct identity *identity,
                       struct allot_err *err);

#endif
