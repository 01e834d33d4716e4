/* initiator.h - a client's side of the handshake with which each connection starts. No I/O. */
#ifndef ALLOT_PROTO_CEDAR_INITIATOR_H
#define ALLOT_PROTO_CEDAR_INITIATOR_H

#include "proto/cedar/method.h"

/* What a connection is opened for. */
struct outgoing_command {
    int command;
    const char *endpoint;   /* behind a shared port; NULL or "" if there is none */
    const char *capability; /* a session to resume; NULL or "" for a new one */
    /* Secrets may follow only a token, which also proves the server. A reader can do without. */
    bool only_reads;
};

struct initiator;

/* Sends the opening. Borrows the wire, and nothing else. */
struct initiator *initiator_create(struct wire *wire, struct ad_store *store,
                                   const struct outgoing_command *outgoing);
void initiator_destroy(struct initiator *initiator); /* accepts NULL */

/* Takes the wire's message. When it is done, the wire is sealed and the payload may follow. */
enum progress initiator_hear(struct initiator *initiator, const struct security *security,
                             int64_t now, struct allot_err *err);

#endif
