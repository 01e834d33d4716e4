/* https_context.h - the certificate of allotd's web pages, from HTTP_TLS_CERT and HTTP_TLS_KEY. */
#ifndef ALLOT_PROTO_TLS_HTTPS_CONTEXT_H
#define ALLOT_PROTO_TLS_HTTPS_CONTEXT_H

#include <openssl/types.h>

#include "config/config.h"

/* `*tls` is NULL if no certificate is asked for. */
int https_context_load(const struct config *config, SSL_CTX **tls, struct allot_err *err);

#endif
