/* initiator.h - a client's side of the handshake with which each connection starts. No I/O. */
#ifndef ALLOT_PROTO_CEDAR_INITIATOR_H
#define ALLOT_PROTO_CEDAR_INITIATOR_H

#include <sys/socket.h>

#include "proto/cedar/method.h"

/* What a connection is opened for. */
struct outgoing_command {
    int command;
    const char *endpoint;   /* behind a shared port; NULL or "" if there is none */
    const char *capability; /* a session to resume; NULL or "" for a new one */
    /* Unless the pool is host-based, secrets follow only authentication. A reader does without. */
    bool only_reads;
    bool is_brief; /* the server need not keep the session */
};

/* What must come first for a daemon behind a shared port. initiator_create() sends it itself. */
void initiator_send_preamble(struct wire *wire, const char *endpoint);

struct initiator;

/* Sends the opening. Borrows the wire, and nothing else. */
struct initiator *initiator_create(struct wire *wire, const struct security *security,
                                   const struct outgoing_command *outgoing);
void initiator_destroy(struct initiator *initiator); /* accepts NULL */
/* Once there is a socket: for ALLOW_CLIENT, and since FS is only for this machine. */
void initiator_set_server(struct initiator *initiator, const struct sockaddr *address);

/* Takes the wire's message. When it is done, the payload may follow. */
enum progress initiator_hear(struct initiator *initiator, const struct security *security,
                             int64_t now, struct allot_err *err);

#endif
