/*
 * link.h - one connection in Allot's protocol, on an event loop. Messages arrive in the order sent.
 * No function here calls back before it returns. The program must ignore SIGPIPE.
 */
#ifndef ALLOT_PROTO_TLS_LINK_H
#define ALLOT_PROTO_TLS_LINK_H

#include "base/pace.h"
#include "proto/message.h"
#include "proto/tls/call.h"
#include "proto/tls/credentials.h"

struct event_base;
struct link;

/* Only `called` and `closed` must be set. */
struct link_handlers {
    /* Both sides are known, and messages may be sent. */
    void (*opened)(void *context, struct link *link);
    /* A request or a notice came. */
    void (*called)(void *context, struct call *call);
    /* The link was congested, and is no longer. */
    void (*drained)(void *context, struct link *link);
    /* The last callback, also for a link that never opened. The link is freed afterwards. */
    void (*closed)(void *context, struct link *link, const char *why);
};

/* What many links share. It must outlive them, and may be changed while they live. */
struct link_options {
    struct event_base *events;
    struct ad_store *store;
    const struct credentials *credentials;
    int timeout_s; /* PEER_TIMEOUT: a silent peer is pinged, and dropped after this long */
    const struct link_handlers *handlers;
    struct preparser *preparser; /* of the store; NULL to parse everything on the loop */
};

/* Takes over a non-blocking socket: as the client of `host`, or if that is NULL as a server. */
struct link *link_create(const struct link_options *options, int fd, const char *host,
                         void *context);
/* Tells the peer why, if it still reads. `closed` follows from the event loop. */
void link_close(struct link *link, const char *why);
/* At once, for a program that stops: fails what is unanswered, and calls `closed`. */
void link_destroy(struct link *link, const char *why);

enum {
    LINK_SHARE_BYTES_MAX = 2 * MESSAGE_BODY_MAX
};

/* What all links of one peer have in common. Start from `{ 0 }`. */
struct link_share {
    struct pace pace;
    size_t bytes; /* of half-received frames and of unsent output; past the limit a link closes */
};

/* From `opened`, for a peer that must not crowd others out. Borrows `share` until `closed`. */
void link_set_share(struct link *link, struct link_share *share);
/* For preparse_start(): the same for links with one share. */
const void *link_sender(const struct link *link);

/* From `opened` until it begins to close. */
bool link_is_open(const struct link *link);
/* Borrowed. Whoever made the link fills in the address, and the handshake who it is. */
struct peer *link_peer(struct link *link);
/* Judges the peer's certificate again, after the credentials have changed or time has passed. */
int link_identify(struct link *link, struct allot_err *err);
/* Returns -1 with a warning if the peer's certificate ends within TLS_EXPIRY_WARNING. */
int link_check_expiry(const struct link *link, struct allot_err *warning);

/* A server's first message, from `opened`. The client's side opens when it arrives. */
void link_greet(struct link *link, struct ad_builder *fields);
/* On the client's side, those fields. Borrowed. */
const struct ad *link_greeting(const struct link *link);

/*
 * Hears each MESSAGE_PART, and then exactly once a MESSAGE_REPLY or a MESSAGE_FAILURE. When a link
 * closes first, that is a failure too, for which answer_was_lost() holds: the peer may have acted.
 */
typedef void link_answered(void *context, const struct message *answer);
bool answer_was_lost(const struct message *answer);

void link_request(struct link *link, const char *verb, struct payload payload,
                  link_answered *answered, void *context);
void link_notify(struct link *link, const char *verb, struct payload payload);

/* Much is waiting to be sent. Sending still works, but bulk should wait for `drained`. */
bool link_is_congested(const struct link *link);

#endif
