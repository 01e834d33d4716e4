/*
 * method_ssl.c - SSL: a TLS handshake whose records travel in messages. It only authenticates; the
 * connection's key still comes of the key agreement.
 */
#include "proto/cedar/method.h"

#include <openssl/err.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>

#include "proto/cedar/ssl_trust.h"
#include "proto/tls/pem.h"

enum ssl_status {
    STATUS_READY = 0,
    STATUS_NEEDS_MORE = 2,
    STATUS_QUITTING = 3,
    STATUS_DONE = 4,
};

enum {
    MESSAGES_MAX = 32,
    UNUSED_KEY_BYTES = 256,
};

struct tunnel {
    SSL *tls;
    struct identity client;
    bool said_done;
    bool key_sent;
};

static enum progress begin(struct exchange *exchange, struct allot_err *err)
{
    struct tunnel *tunnel = exchange->state;

    (void)err;
    tunnel->client = identity_of_nobody();
    tunnel->tls = ssl_trust_session(exchange->security->ssl);
    SSL_set_bio(tunnel->tls, must_alloc(BIO_new(BIO_s_mem())), must_alloc(BIO_new(BIO_s_mem())));
    wire_send_int(exchange->wire, STATUS_READY);
    return PROGRESS_WAITING;
}

static void send_records(struct wire *wire, struct tunnel *tunnel, enum ssl_status status)
{
    char *records = NULL;
    long len = BIO_get_mem_data(SSL_get_wbio(tunnel->tls), &records);

    wire_put_int(wire, status);
    wire_put_blob(wire, len > 0 ? (struct span){ records, (size_t)len } : span_of(""));
    wire_end_message(wire);
    (void)BIO_reset(SSL_get_wbio(tunnel->tls));
}

static enum progress shake_hands(struct exchange *exchange, struct tunnel *tunnel,
                                 struct allot_err *err)
{
    struct wire *wire = exchange->wire;
    int result = SSL_accept(tunnel->tls);

    if (result <= 0 && SSL_get_error(tunnel->tls, result) != SSL_ERROR_WANT_READ) {
        send_records(wire, tunnel, STATUS_QUITTING);
        return err_openssl(err, "the TLS handshake failed");
    }
    /* A client that is refused here can still go on to another method. */
    if (result > 0 &&
        ssl_trust_identify(exchange->security, tunnel->tls, &tunnel->client, err) < 0) {
        send_records(wire, tunnel, STATUS_QUITTING);
        return PROGRESS_FAILED;
    }
    tunnel->said_done = result > 0;
    send_records(wire, tunnel, tunnel->said_done ? STATUS_DONE : STATUS_NEEDS_MORE);
    return PROGRESS_WAITING;
}

/* Older ciphers took their key from this, and the client still waits for it. */
static enum progress send_key(struct wire *wire, struct tunnel *tunnel, struct allot_err *err)
{
    unsigned char key[UNUSED_KEY_BYTES];

    crypto_must(RAND_bytes(key, sizeof(key)));
    tunnel->key_sent = SSL_write(tunnel->tls, key, sizeof(key)) > 0;
    send_records(wire, tunnel, tunnel->key_sent ? STATUS_DONE : STATUS_QUITTING);
    return tunnel->key_sent ? PROGRESS_WAITING : err_openssl(err, "TLS failed");
}

static enum progress hear(struct exchange *exchange, struct allot_err *err)
{
    struct tunnel *tunnel = exchange->state;
    struct wire *wire = exchange->wire;
    int64_t status = wire_get_int(wire);
    struct span records;

    if (exchange->heard == 0)
        return status == STATUS_READY ? PROGRESS_WAITING : err_set(err, "it cannot set up TLS");
    records = wire_get_blob(wire);
    if (status == STATUS_QUITTING || status < 0 || exchange->heard > MESSAGES_MAX)
        return err_set(err, "it gave up; it may not trust our certificate");
    if (tunnel->key_sent) {
        if (status != STATUS_DONE)
            return err_set(err, "it did not take the key");
        exchange->identity = tunnel->client;
        return PROGRESS_DONE;
    }
    BIO_write(SSL_get_rbio(tunnel->tls), records.data, (int)records.len);
    ERR_clear_error();
    if (!(tunnel->said_done && status == STATUS_DONE) &&
        shake_hands(exchange, tunnel, err) == PROGRESS_FAILED)
        return PROGRESS_FAILED;
    if (tunnel->said_done && status == STATUS_DONE)
        return send_key(wire, tunnel, err);
    return PROGRESS_WAITING;
}

static void end(void *state)
{
    SSL_free(((struct tunnel *)state)->tls);
}

const struct method ssl_server = {
    .state_size = sizeof(struct tunnel),
    .begin = begin,
    .hear = hear,
    .end = end,
};
