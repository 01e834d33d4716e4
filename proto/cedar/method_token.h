/* method_token.h - the proofs of the TOKEN method. */
#ifndef ALLOT_PROTO_CEDAR_METHOD_TOKEN_H
#define ALLOT_PROTO_CEDAR_METHOD_TOKEN_H

#include "proto/cedar/method.h"

enum {
    AKEP_RANDOM_BYTES = 256
};

struct akep_terms {
    unsigned char client_random[AKEP_RANDOM_BYTES];
    unsigned char server_random[AKEP_RANDOM_BYTES];
};

/* Appends the proof of the server with this name, or if that is NULL of the client. */
void akep_prove(struct buf *out, const struct token *token, const struct akep_terms *terms,
                const char *server);

#endif
