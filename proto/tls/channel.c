#include "proto/tls/channel.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <string.h>
#include <unistd.h>

void channel_init(struct channel *channel, SSL *session, int fd)
{
    int on = 1;

    *channel = (struct channel){ .session = session, .fd = fd };
    /* Whole frames are written at once, so waiting for more would only add delay. */
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
    SSL_set_fd(session, fd);
}

void channel_close(struct channel *channel)
{
    if (!channel->failed && SSL_is_init_finished(channel->session) &&
        channel_flush(channel, NULL) >= 0 && !channel->wants_write)
        SSL_shutdown(channel->session);
    ERR_clear_error();
    SSL_free(channel->session);
    close(channel->fd);
    buf_free(&channel->input);
    buf_free(&channel->output);
}

/* After a call on the session that made no progress: 0 if it must wait, else -1. */
static int judge_stall(struct channel *channel, int result, struct allot_err *err)
{
    int ssl_error = SSL_get_error(channel->session, result);

    if (ssl_error == SSL_ERROR_WANT_WRITE)
        channel->wants_write = true;
    if (ssl_error == SSL_ERROR_WANT_WRITE || ssl_error == SSL_ERROR_WANT_READ)
        return 0;
    channel->failed = true;
    session_explain(channel->session, ssl_error, err);
    ERR_clear_error();
    return -1;
}

int channel_handshake(struct channel *channel, struct allot_err *err)
{
    int result;

    channel->wants_write = false;
    errno = 0;
    result = SSL_do_handshake(channel->session);
    return result == 1 ? 1 : judge_stall(channel, result, err);
}

int channel_read(struct channel *channel, struct allot_err *err)
{
    size_t missing =
        channel->expected > channel->input.len ? channel->expected - channel->input.len : 0;
    char *room = buf_reserve(&channel->input, missing + SSL3_RT_MAX_PLAIN_LENGTH);
    int result;

    errno = 0;
    result = SSL_read(channel->session, room, SSL3_RT_MAX_PLAIN_LENGTH);
    if (result <= 0)
        return judge_stall(channel, result, err);
    buf_commit(&channel->input, (size_t)result);
    return 1;
}

static void drop_front(struct buf *buf, size_t len)
{
    if (len == buf->len) {
        buf_free(buf);
    } else if (len > 0) {
        memmove(buf->data, buf->data + len, buf->len - len);
        buf_truncate(buf, buf->len - len);
    }
}

int channel_flush(struct channel *channel, struct allot_err *err)
{
    size_t sent_before = channel->sent;
    bool progressed;

    channel->wants_write = false;
    while (channel_unsent(channel) > 0 && !channel->wants_write) {
        size_t written;

        errno = 0;
        if (SSL_write_ex(channel->session, channel->output.data + channel->sent,
                         channel_unsent(channel), &written))
            channel->sent += written;
        else if (judge_stall(channel, 0, err) < 0)
            return -1;
        else
            channel->wants_write = true;
    }
    progressed = channel->sent > sent_before;
    /* Moving the rest only when it is the smaller part keeps the cost linear. */
    if (channel->sent >= channel_unsent(channel)) {
        drop_front(&channel->output, channel->sent);
        channel->sent = 0;
    }
    return progressed;
}

bool channel_holds_input(const struct channel *channel)
{
    return SSL_has_pending(channel->session);
}

void channel_drop_input(struct channel *channel, size_t len)
{
    drop_front(&channel->input, len);
}
