/*
 * call.h - a request or notice that came over a link, and the way to answer it.
 *
 * Every call must be ended exactly once, now or later, by call_reply(), call_fail(), call_deny(),
 * call_redirect(), call_stream() or call_read_body(). That frees it. It is safe when the link has
 * gone, and sends nothing for a notice.
 */
#ifndef ALLOT_PROTO_TLS_CALL_H
#define ALLOT_PROTO_TLS_CALL_H

#include "proto/message.h"
#include "proto/peer.h"

struct call;

/* Borrowed until the call ends. The fields are never NULL. */
const char *call_verb(const struct call *call);
const struct ad *call_fields(const struct call *call);
const struct peer *call_peer(const struct call *call);
/* Borrowed only until the handler returns, even if the call has ended. */
struct span call_body(const struct call *call);
/* NULL once the link has closed. */
struct link *call_link(const struct call *call);

void call_reply(struct call *call, struct payload payload);
void call_fail(struct call *call, const char *format, ...) PRINTF_LIKE(2, 3);
/* A failure for lack of rights. Its text starts with "permission denied: ". */
void call_deny(struct call *call, const char *format, ...) PRINTF_LIKE(2, 3);
/* A failure with nothing done, for a request that the other manager of a pair may serve. */
void call_redirect(struct call *call, const char *why);

/* A long answer, made only as fast as the peer reads it. */
struct stream {
    /*
     * Fills an empty `body` with about MESSAGE_PART_BYTES, or with less after a millisecond's work,
     * and may set `*fields`. Returns 1 for a part, 0 for the final reply, or -1 for a failure.
     */
    int (*next)(void *state, struct buf *body, struct ad_builder **fields, struct allot_err *err);
    /* Called once: after the last part, or when the link closes. */
    void (*finish)(void *state);
};

/* Borrows `stream`. The call's fields and peer stay valid until `finish` returns. */
void call_stream(struct call *call, const struct stream *stream, void *state);
/*
 * The same from a handler, for a body that takes too long to read in one go, even a notice's. The
 * body stays valid for each `next`, and the link takes no other message meanwhile.
 */
void call_read_body(struct call *call, const struct stream *stream, void *state);
/* From a stream's `next`, which is then not called again until call_resume(). */
void call_pause(struct call *call);
void call_resume(struct call *call);
/* Streams the ads, and takes over the vector. */
void call_send_ads(struct call *call, advec ads);

#endif
