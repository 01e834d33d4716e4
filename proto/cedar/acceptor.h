/* acceptor.h - a server's side of the handshake with which each connection starts. No I/O. */
#ifndef ALLOT_PROTO_CEDAR_ACCEPTOR_H
#define ALLOT_PROTO_CEDAR_ACCEPTOR_H

#include "proto/cedar/method.h"
#include "proto/cedar/session.h"

struct command_rule {
    int number;
    const char *name;
    enum permission needs;
    bool has_no_payload;
    unsigned alternatives; /* other permissions, as bits, any of which will do */
    bool is_open;          /* to anyone: `needs` only picks the handshake, and its handler judges */
};

/* Of a peer that has been judged, as the daemon that serves the command in HTCondor would. */
bool peer_may_send(const struct peer *peer, const struct command_rule *rule);

/* What many handshakes share. It must outlive them, and may be changed between their messages. */
struct server_security {
    const struct security *security;
    const struct access *access;
    struct sessions *sessions;
    const struct command_rule *rules; /* of the commands that are served */
    size_t rule_count;
    bool takes_datagrams;
};

/* NULL if the command is not served. */
const struct command_rule *command_rule_find(const struct server_security *server, int64_t number);

/* What a handshake has shown. */
struct accepted_command {
    struct peer peer;
    struct identity identity;
    /* NULL if all that the client wanted was the handshake's outcome. */
    const struct command_rule *command;
    /* There was no handshake: the payload is the rest of the message that was just heard. */
    bool is_bare;
};

struct acceptor;

/* Borrows the first two. `origin` has the peer's address. */
struct acceptor *acceptor_create(const struct server_security *server, struct wire *wire,
                                 const struct peer *origin);
void acceptor_destroy(struct acceptor *acceptor); /* accepts NULL */

/*
 * Takes the wire's message. When it is done, the peer has the right to its command, and the caller
 * gets `accepted` and frees its identity. After a failure, the output should still be sent.
 */
enum progress acceptor_hear(struct acceptor *acceptor, int64_t now,
                            struct accepted_command *accepted, struct allot_err *err);

/* Says which right the peer lacks for the command. Returns -1. */
int err_denied(struct allot_err *err, const struct peer *peer, const struct command_rule *rule);

#endif
