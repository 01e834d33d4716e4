/* method_token.c - the TOKEN method: each side proves that it knows the signature of the token. */
/*
 * method_token.c - TOKEN: an AKEP2 exchange, whose shared secret is the token's signature.
 *
 *     client: status, A, token without its signature, RA
 *     server: status, A, B, RA, RB, HMAC(A B RA RB)
 *     client: status, A, RB, HMAC(A RB)
 *
 * A and B are their names, and RA and RB random. A side that has failed still sends its messages,
 * with empty fields.
 */
#include <openssl/rand.h>

#include "pool/attr_names.h"
#include "proto/cedar/method.h"
#include "proto/cedar/wire_ad.h"

enum {
    AKEP_RANDOM_BYTES = 256
};

struct akep_terms {
    unsigned char client_random[AKEP_RANDOM_BYTES];
    unsigned char server_random[AKEP_RANDOM_BYTES];
};

enum {
    STATUS_OK = 0,
    STATUS_FAILED = -1,
};

/* A constant of the protocol. */
static const unsigned char seed[] = {
    0x3e, 0x4a, 0x50, 0x20, 0x47, 0xd5, 0xf4, 0xe5, 0xdc, 0x7c, 0x69, 0xbb, 0x52, 0x10, 0xcb, 0xb6,
    0x16, 0x7a, 0xdd, 0x80, 0x84, 0xf7, 0xdd, 0x9e, 0xf3, 0xad, 0x2c, 0xca, 0x71, 0xd2, 0x83, 0xdd,
    0x11, 0x4a, 0x4f, 0xbb, 0x7b, 0x1e, 0xe9, 0x0a, 0xdf, 0xa8, 0x62, 0xc4, 0x43, 0x04, 0xde, 0x54,
    0x73, 0xa3, 0x17, 0x2f, 0x73, 0x5c, 0x2c, 0xbb, 0x6e, 0x77, 0x5b, 0x5d, 0x40, 0xd3, 0x9f, 0xac,
    0xe8, 0x73, 0x18, 0x25, 0x23, 0xf9, 0x25, 0x2b, 0x62, 0x3b, 0xe0, 0xd4, 0xb1, 0x67, 0xa3, 0xa8,
    0x04, 0x0c, 0xac, 0xfe, 0xe9, 0xee, 0x3d, 0xa0, 0x2c, 0x0a, 0xbb, 0xf4, 0xd9, 0xd8, 0xb1, 0x1f,
    0x89, 0x00, 0x4c, 0x94, 0x39, 0x23, 0xce, 0x5d, 0x95, 0x08, 0xbb, 0x3f, 0x04, 0xbc, 0x66, 0xa3,
    0xfa, 0x20, 0xa1, 0x3a, 0x41, 0x6c, 0x5e, 0x6f, 0x4e, 0x0d, 0x31, 0x87, 0xd4, 0x5f, 0xc7, 0x83,
    0x35, 0xc5, 0xe4, 0x85, 0xdb, 0x2c, 0x5a, 0x37, 0x17, 0x97, 0x0c, 0xc2, 0x6e, 0x7b, 0x6b, 0x9d,
    0x19, 0x65, 0xb4, 0x7a, 0x67, 0xdf, 0x77, 0xa3, 0x1f, 0x22, 0xf0, 0x8a, 0x6c, 0x0b, 0xa5, 0x70,
    0x97, 0xa2, 0x1a, 0x9c, 0xa7, 0xc6, 0x04, 0x24, 0xf7, 0x27, 0x39, 0xab, 0x5c, 0xb9, 0x15, 0xa4,
    0x18, 0x5b, 0xd1, 0x09, 0x82, 0x8e, 0x35, 0xe4, 0x21, 0x08, 0xab, 0x85, 0x1c, 0x08, 0xa3, 0xdf,
    0xfd, 0xe0, 0xe3, 0xb0, 0x6f, 0x3d, 0x39, 0x38, 0xcd, 0xad, 0x6d, 0xf6, 0xef, 0x9a, 0x6f, 0x6d,
    0xc2, 0xcb, 0x74, 0xf0, 0x22, 0x85, 0x12, 0xeb, 0x7a, 0x3d, 0x68, 0x23, 0x01, 0x06, 0x84, 0xb0,
    0x15, 0xc1, 0x2a, 0xc3, 0x01, 0x4c, 0x4f, 0x9f, 0x93, 0x8e, 0x38, 0x4d, 0xad, 0x1e, 0x3b, 0xd7,
    0x45, 0xff, 0x8c, 0x14, 0x1f, 0xd7, 0x0b, 0x46, 0x5b, 0xa8, 0xaf, 0x5d, 0x1b, 0x98, 0xb4, 0xb1,
};

struct akep {
    struct token token;
    struct akep_terms terms;
    bool has_failed;
    struct allot_err failure;
};

/* Appends the proof of the server with this name, or if that is NULL of the client. */
static void akep_prove(struct buf *out, const struct token *token, const struct akep_terms *terms,
                       const char *server)
{
    struct buf text = { 0 };
    struct secret key;

    buf_add(&text, seed, sizeof(seed));
    buf_puts(&text, token->text);
    key = derive_secret(BYTES_OF(token->signature.bytes), bytes_in(&text), "master ka");
    buf_truncate(&text, 0);
    buf_puts(&text, ad_text(token->claims, ATTR_TOKEN_SUBJECT));
    if (server != NULL)
        buf_printf(&text, " %s", server);
    buf_putc(&text, '\0');
    if (server != NULL)
        buf_add(&text, terms->client_random, AKEP_RANDOM_BYTES);
    buf_add(&text, terms->server_random, AKEP_RANDOM_BYTES);
    hmac_add(out, "SHA1", &key, bytes_in(&text));
    buf_free(&text);
}

static void put_name(struct wire *wire, const char *name)
{
    wire_put_int(wire, (int64_t)strlen(name));
    wire_put_string(wire, name);
}

static const char *get_name(struct wire *wire)
{
    wire_get_int(wire);
    return wire_get_string(wire);
}

static bool get_random(struct wire *wire, unsigned char random[AKEP_RANDOM_BYTES])
{
    struct span bytes = wire_get_blob(wire);

    if (bytes.len == AKEP_RANDOM_BYTES)
        memcpy(random, bytes.data, bytes.len);
    return bytes.len == AKEP_RANDOM_BYTES;
}

static void put_proof(struct wire *wire, const struct token *token, const struct akep_terms *terms,
                      const char *server)
{
    struct buf proof = { 0 };

    akep_prove(&proof, token, terms, server);
    wire_put_blob(wire, bytes_in(&proof));
    buf_free(&proof);
}

static bool get_proof(struct wire *wire, const struct token *token, const struct akep_terms *terms,
                      const char *server)
{
    struct buf proof = { 0 };
    bool holds;

    akep_prove(&proof, token, terms, server);
    holds = bytes_match(wire_get_blob(wire), bytes_in(&proof));
    buf_free(&proof);
    return holds;
}

static void send_failure(struct wire *wire, int names, int blobs)
{
    wire_put_int(wire, STATUS_FAILED);
    while (names-- > 0)
        put_name(wire, "");
    while (blobs-- > 0)
        wire_put_blob(wire, span_of(""));
    wire_end_message(wire);
}

static int read_claim(struct exchange *exchange, struct akep *akep, struct allot_err *err)
{
    struct wire *wire = exchange->wire;
    int64_t status = wire_get_int(wire);
    const char *name = get_name(wire);
    const char *text = wire_get_string(wire);

    if (status != STATUS_OK || !get_random(wire, akep->terms.client_random))
        return err_set(err, "it has no token for the trust domain %s",
                       exchange->security->trust_domain);
    if (token_parse(exchange->security->store, span_of(text), &akep->token, err) < 0 ||
        keyring_sign(exchange->security->keyring, &akep->token, exchange->now, err) < 0)
        return -1;
    /* Only here, as in HTCondor: a daemon's own token lasts a minute, and its session a day. */
    if (token_expiry(&akep->token) <= exchange->now)
        return err_set(err, "the token of %s has expired",
                       ad_text(akep->token.claims, ATTR_TOKEN_SUBJECT));
    if (strcmp(name, ad_text(akep->token.claims, ATTR_TOKEN_SUBJECT)) != 0)
        return err_set(err, "it is not the subject of its token");
    return 0;
}

static void challenge(struct exchange *exchange, struct akep *akep)
{
    struct wire *wire = exchange->wire;

    akep->has_failed = read_claim(exchange, akep, &akep->failure) < 0;
    if (akep->has_failed) {
        send_failure(wire, 2, 3);
        return;
    }
    crypto_must(RAND_bytes(akep->terms.server_random, AKEP_RANDOM_BYTES));
    wire_put_int(wire, STATUS_OK);
    put_name(wire, ad_text(akep->token.claims, ATTR_TOKEN_SUBJECT));
    put_name(wire, POOL_IDENTITY);
    wire_put_blob(wire, BYTES_OF(akep->terms.client_random));
    wire_put_blob(wire, BYTES_OF(akep->terms.server_random));
    put_proof(wire, &akep->token, &akep->terms, POOL_IDENTITY);
    wire_end_message(wire);
}

static enum progress check_response(struct exchange *exchange, struct akep *akep,
                                    struct allot_err *err)
{
    struct identity *identity = &exchange->identity;
    const struct token *token = &akep->token;
    int64_t status = wire_get_int(exchange->wire);

    if (akep->has_failed)
        return err_set(err, "%s", akep->failure.text);
    /* The proof is checked against our own copies of these two. */
    get_name(exchange->wire);
    wire_get_blob(exchange->wire);
    if (status != STATUS_OK || !get_proof(exchange->wire, token, &akep->terms, NULL))
        return err_set(err, "the token of %s was not signed with this pool's key \"%s\"",
                       ad_text(token->claims, ATTR_TOKEN_SUBJECT),
                       ad_text(token->claims, ATTR_TOKEN_KEY_ID));
    if (identity_set(identity, AUTH_TOKEN, ad_text(token->claims, ATTR_TOKEN_SUBJECT), err) < 0)
        return PROGRESS_FAILED;
    identity->token = xstrdup(token->text);
    identity->token_mark = sha256(BYTES_OF(token->signature.bytes));
    return PROGRESS_DONE;
}

static enum progress hear_client(struct exchange *exchange, struct allot_err *err)
{
    if (exchange->heard > 0)
        return check_response(exchange, exchange->state, err);
    challenge(exchange, exchange->state);
    return PROGRESS_WAITING;
}

static void end_akep(void *state)
{
    token_free(&((struct akep *)state)->token);
}

const struct method token_server = {
    .state_size = sizeof(struct akep),
    .hear = hear_client,
    .end = end_akep,
};

static enum progress claim(struct exchange *exchange, struct allot_err *err)
{
    struct akep_terms *terms = exchange->state;
    struct wire *wire = exchange->wire;

    (void)err;
    crypto_must(RAND_bytes(terms->client_random, AKEP_RANDOM_BYTES));
    wire_put_int(wire, STATUS_OK);
    put_name(wire, ad_text(exchange->token->claims, ATTR_TOKEN_SUBJECT));
    wire_put_string(wire, exchange->token->text);
    wire_put_blob(wire, BYTES_OF(terms->client_random));
    wire_end_message(wire);
    return PROGRESS_WAITING;
}

static enum progress respond(struct exchange *exchange, struct allot_err *err)
{
    const struct token *token = exchange->token;
    struct akep_terms *terms = exchange->state;
    struct wire *wire = exchange->wire;
    int64_t status = wire_get_int(wire);
    const char *server;

    get_name(wire);
    server = get_name(wire);
    wire_get_blob(wire);
    if (status != STATUS_OK || !get_random(wire, terms->server_random) ||
        !get_proof(wire, token, terms, server)) {
        send_failure(wire, 1, 2);
        return err_set(err, "it refused our token, or has another key \"%s\"",
                       ad_text(token->claims, ATTR_TOKEN_KEY_ID));
    }
    wire_put_int(wire, STATUS_OK);
    put_name(wire, ad_text(token->claims, ATTR_TOKEN_SUBJECT));
    wire_put_blob(wire, BYTES_OF(terms->server_random));
    put_proof(wire, token, terms, NULL);
    wire_end_message(wire);
    return PROGRESS_DONE;
}

const struct method token_client = {
    .state_size = sizeof(struct akep_terms),
    .begin = claim,
    .hear = respond,
};
