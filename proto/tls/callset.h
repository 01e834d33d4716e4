/* callset.h - the calls that one link has received and not yet answered. For link.c alone. */
#ifndef ALLOT_PROTO_TLS_CALLSET_H
#define ALLOT_PROTO_TLS_CALLSET_H

#include <bsd/sys/queue.h>

#include "proto/tls/link.h"

TAILQ_HEAD(call_list, call);

struct callset {
    struct link *link;
    struct call_list waiting;
    struct call_list streaming;
    struct call *reading; /* the one of those that still needs its body, or NULL */
    size_t count;
};

void callset_init(struct callset *calls, struct link *link);
/* Ends the streams. The other calls live on, and their answers go nowhere. */
void callset_close(struct callset *calls);

struct call *callset_add(struct callset *calls, const struct message *message);
/* Sends one part of the stream whose turn it is, of which there must be one. */
void callset_advance(struct callset *calls);

static inline bool callset_is_streaming(const struct callset *calls)
{
    return !TAILQ_EMPTY(&calls->streaming);
}

static inline bool callset_reads_body(const struct callset *calls)
{
    return calls->reading != NULL;
}

/* What link.c does for calls. Fails, with nothing sent, if the payload is past the limits. */
int link_send(struct link *link, enum message_kind kind, uint32_t tag, const char *verb,
              struct payload payload, struct allot_err *err);
/* Gives the link a turn once the current callback has returned. */
void link_wake(struct link *link);

#endif
