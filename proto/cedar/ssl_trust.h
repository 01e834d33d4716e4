/*
 * ssl_trust.h - the certificate that the SSL method shows, and the users of clients' certificates.
 */
#ifndef ALLOT_PROTO_CEDAR_SSL_TRUST_H
#define ALLOT_PROTO_CEDAR_SSL_TRUST_H

#include "proto/cedar/security.h"

struct ssl_trust;

/* `*loaded` is NULL if none of the AUTH_SSL_SERVER_CERTFILE can be read with its key. */
int ssl_trust_load(const struct config *config, struct ssl_trust **loaded, strvec *warnings,
                   struct allot_err *err);
/* Sessions made with it go on. Accepts NULL. */
void ssl_trust_destroy(struct ssl_trust *trust);

/* A server's session, which asks for a certificate and refuses one that it cannot verify. */
SSL *ssl_trust_session(const struct ssl_trust *trust);
/*
 * After the handshake. A client without a certificate that is mapped is a stranger, or under the
 * AUTH_SSL_REQUIRE_CLIENT_* knobs a failure.
 */
int ssl_trust_identify(const struct security *security, const SSL *session,
                       struct identity *identity, struct allot_err *err);

#endif
