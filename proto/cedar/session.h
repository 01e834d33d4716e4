/* session.h - keys that a client may use again, by their ids, without authenticating anew. */
#ifndef ALLOT_PROTO_CEDAR_SESSION_H
#define ALLOT_PROTO_CEDAR_SESSION_H

#include "proto/cedar/security.h"

enum {
    /* Past these the oldest goes. Strangers have their own, so they can push out only each other.
     */
    SESSIONS_OF_STRANGERS_MAX = 50000,
    SESSIONS_AUTHENTICATED_MAX = 1000000,
};

struct session {
    struct secret key;
    /* For Blowfish, if the session comes of a capability. Else that uses part of `key`. */
    unsigned char datagram_key[16];
    bool has_datagram_key;
    struct identity identity;
    int64_t expires_at; /* epoch seconds */
    bool may_write;     /* then it is no stranger's, even if only its host is known */
};

/* For Blowfish. Borrowed. */
struct span session_datagram_key(const struct session *session);

/* Hears of each session that is added, and with a NULL `session` of each that goes. */
typedef void session_listener(void *context, const char *id, const struct session *session);

struct sessions;

struct sessions *sessions_create(void);
/* Tells the listener nothing. Accepts NULL. */
void sessions_destroy(struct sessions *sessions);
void sessions_listen(struct sessions *sessions, session_listener *listener, void *context);

/* Copies both. The id must be new. */
void sessions_add(struct sessions *sessions, const char *id, const struct session *session);
/* Borrowed until the table next changes. NULL if there is none, or it has expired. */
const struct session *sessions_find(const struct sessions *sessions, const char *id, int64_t now);
void sessions_expire(struct sessions *sessions, int64_t now);

/* A session that a daemon hands out in an ad: ID#[POLICY]SECRET. */
struct capability {
    struct span id; /* borrowed from the text, like the next */
    struct span secret;
    struct secret key;
};

bool capability_parse(const char *text, struct capability *capability);
/* Gives the session its keys. */
void capability_open(const struct capability *capability, struct session *session);

#endif
