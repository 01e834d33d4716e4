/* channel.h - buffered bytes over a non-blocking TLS socket. An idle one holds no buffer. */
#ifndef ALLOT_PROTO_TLS_CHANNEL_H
#define ALLOT_PROTO_TLS_CHANNEL_H

#include "base/buf.h"
#include "proto/tls/credentials.h"

struct channel {
    SSL *session;
    int fd;
    struct buf input;
    size_t expected; /* how long `input` will grow, if known: it is then moved only once */
    struct buf output;
    size_t sent;      /* bytes at the start of `output` */
    bool wants_write; /* it cannot go on until the socket takes more */
    bool failed;
};

/* Takes over both. */
void channel_init(struct channel *channel, SSL *session, int fd);
/* Sends what the socket takes at once, and closes it. */
void channel_close(struct channel *channel);

/* All three return 1 after progress, 0 if they must wait, and -1 when the connection has ended. */
int channel_handshake(struct channel *channel, struct allot_err *err);
/* Adds one TLS record to `input`. */
int channel_read(struct channel *channel, struct allot_err *err);
int channel_flush(struct channel *channel, struct allot_err *err);

/* Whether bytes have left the socket and are not yet in `input`, so that no event will tell. */
bool channel_holds_input(const struct channel *channel);
void channel_drop_input(struct channel *channel, size_t len);

static inline size_t channel_unsent(const struct channel *channel)
{
    return channel->output.len - channel->sent;
}

#endif
