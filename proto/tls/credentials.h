/* credentials.h - one program's certificate and key, and whom it trusts, from the TLS_* knobs. */
#ifndef ALLOT_PROTO_TLS_CREDENTIALS_H
#define ALLOT_PROTO_TLS_CREDENTIALS_H

#include <openssl/types.h>

#include "config/config.h"
#include "proto/peer.h"

/* Picks TLS_MANAGER_CERT, TLS_NODE_CERT or TLS_CLIENT_CERT, and the key that goes with it. */
enum credentials_use {
    CREDENTIALS_MANAGER,
    CREDENTIALS_NODE,
    CREDENTIALS_CLIENT,
};

struct credentials;

struct credentials *credentials_load(const struct config *config, enum credentials_use use,
                                     struct allot_err *err);
/* Connections made with them go on. Accepts NULL. */
void credentials_destroy(struct credentials *credentials);
/* Reads the files again if they have changed, and returns 1; else 0. After -1 the old ones stay. */
int credentials_refresh(struct credentials *credentials, struct allot_err *err);

/* The name in our own certificate, borrowed. A node advertises it as its Machine. */
const char *credentials_name(const struct credentials *credentials);
/* Returns -1 with a warning if our certificate or the CA's ends within TLS_EXPIRY_WARNING. */
int credentials_check_expiry(const struct credentials *credentials, int64_t now,
                             struct allot_err *warning);

/* What follows is for the two ends of a connection. */

/* A session that accepts only `host` as its server, or a server's session if that is NULL. */
SSL *credentials_session(const struct credentials *credentials, const char *host);
/* Judges the other side's certificate as of now, and fills in its role, name and principal. */
int credentials_identify(const struct credentials *credentials, SSL *session, struct peer *peer,
                         struct allot_err *err);
/* As credentials_check_expiry(), for the other side's certificate. */
int credentials_check_peer_expiry(const struct credentials *credentials, const SSL *session,
                                  int64_t now, struct allot_err *warning);
/* Says in a person's words why a call on the session failed with this SSL_get_error(). */
int session_explain(SSL *session, int ssl_error, struct allot_err *err);

#endif
