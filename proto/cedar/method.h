/* method.h - the ways to authenticate, each one side of an exchange of clear messages. */
#ifndef ALLOT_PROTO_CEDAR_METHOD_H
#define ALLOT_PROTO_CEDAR_METHOD_H

#include "proto/cedar/security.h"
#include "proto/cedar/wire.h"

enum progress {
    PROGRESS_FAILED = -1, /* what err_set() returns */
    PROGRESS_WAITING,     /* for the other side's next message */
    PROGRESS_DONE,
};

/* One run of one method. */
struct exchange {
    const struct method *method;
    struct wire *wire;
    unsigned heard;              /* messages before this one */
    const struct token *token;   /* what a client shows */
    bool peer_knows_condor_pool; /* in PASSWORD, as its release is before 23.9 */
    struct identity identity;    /* of the other side, once it is done */
    void *state;                 /* the method's own; it starts zeroed */

    /* These may differ from one message to the next. */
    const struct security *security;
    int64_t now;
};

/* A method fails only once both sides know it, so that they can go on to another. */
struct method {
    size_t state_size;
    enum progress (*begin)(struct exchange *exchange, struct allot_err *err); /* may be NULL */
    enum progress (*hear)(struct exchange *exchange, struct allot_err *err);
    void (*end)(void *state); /* may be NULL */
};

extern const struct method fs_server, anonymous_server, ssl_server, password_server, token_server;
extern const struct method fs_client, anonymous_client, password_client, token_client;

/* Notes what follows from the other side's RemoteVersion. */
void exchange_meet(struct exchange *exchange, const char *version);

/* Ends the method that ran before, if any. */
enum progress exchange_begin(struct exchange *exchange, const struct method *method,
                             struct allot_err *err);
enum progress exchange_hear(struct exchange *exchange, struct allot_err *err);
/* Leaves the identity. */
void exchange_end(struct exchange *exchange);

#endif
