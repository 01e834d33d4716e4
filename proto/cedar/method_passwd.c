/*
 * method_passwd.c - PASSWORD and TOKEN: an AKEP2 exchange, whose shared secret is the pool's
 * password, or the token's signature.
 *
 *     client: status, A, in TOKEN the token without its signature, RA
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

#define OLD_POOL_USER "condor_pool@"

enum {
    AKEP_RANDOM_BYTES = 256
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
    char *client; /* its name */
    struct buf key;
    unsigned char client_random[AKEP_RANDOM_BYTES];
    unsigned char server_random[AKEP_RANDOM_BYTES];

    /* Only a server's. */
    struct identity claimed;
    struct allot_err mismatch; /* what a wrong proof means, or why there is no key */
};

static void end_akep(void *state)
{
    struct akep *akep = state;

    if (akep->key.len > 0)
        explicit_bzero(akep->key.data, akep->key.len);
    buf_free(&akep->key);
    free(akep->client);
    identity_free(&akep->claimed);
}

static void use_token(struct akep *akep, const struct token *token)
{
    struct buf salt = { 0 };
    struct secret key;

    buf_add(&salt, seed, sizeof(seed));
    buf_puts(&salt, token->text);
    key = derive_secret(BYTES_OF(token->signature.bytes), bytes_in(&salt), "master ka");
    buf_add(&akep->key, key.bytes, sizeof(key.bytes));
    buf_free(&salt);
}

static void use_password(struct akep *akep, const struct security *security)
{
    hmac_add(&akep->key, "SHA1", BYTES_OF(seed), keyring_password(security->keyring));
}

/* What whoever has the password is called. The caller frees it. */
static char *pool_user(const struct exchange *exchange)
{
    return exchange->peer_knows_condor_pool
               ? xasprintf(OLD_POOL_USER "%s", exchange->security->uid_domain)
               : xstrdup(POOL_IDENTITY);
}

/* Appends the proof of the server with this name, or if that is NULL of the client. */
static void akep_prove(struct buf *out, const struct akep *akep, const char *server)
{
    struct buf text = { 0 };

    buf_puts(&text, akep->client);
    if (server != NULL)
        buf_printf(&text, " %s", server);
    buf_putc(&text, '\0');
    if (server != NULL)
        buf_add(&text, akep->client_random, AKEP_RANDOM_BYTES);
    buf_add(&text, akep->server_random, AKEP_RANDOM_BYTES);
    hmac_add(out, "SHA1", bytes_in(&akep->key), bytes_in(&text));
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

static void put_proof(struct wire *wire, const struct akep *akep, const char *server)
{
    struct buf proof = { 0 };

    akep_prove(&proof, akep, server);
    wire_put_blob(wire, bytes_in(&proof));
    buf_free(&proof);
}

static bool get_proof(struct wire *wire, const struct akep *akep, const char *server)
{
    struct buf proof = { 0 };
    bool holds;

    akep_prove(&proof, akep, server);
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

/* Reads the rest of the first message, and sets the key and who the client will then be. */
typedef int claim_reader(struct exchange *exchange, struct akep *akep, struct allot_err *err);

static int check_token(struct exchange *exchange, struct akep *akep, struct token *token,
                       struct allot_err *err)
{
    const struct keyring *keyring = exchange->security->keyring;
    const char *subject = ad_text(token->claims, ATTR_TOKEN_SUBJECT);

    /* Its age counts only here, as in HTCondor: a daemon's own lasts a minute, its session a day.
     */
    if (keyring_accept(keyring, token, exchange->now, err) < 0 ||
        keyring_check_age(keyring, token, exchange->now, err) < 0)
        return -1;
    if (strcmp(akep->client, subject) != 0)
        return err_set(err, "it is not the subject of its token");
    return identity_set(&akep->claimed, AUTH_TOKEN, subject, err);
}

static int read_token_claim(struct exchange *exchange, struct akep *akep, struct allot_err *err)
{
    const char *text = wire_get_string(exchange->wire);
    struct token token = { 0 };
    int rc = -1;

    if (!get_random(exchange->wire, akep->client_random))
        return err_set(err, "it has no token for the trust domain %s",
                       exchange->security->trust_domain);
    if (token_parse(exchange->security->store, span_of(text), &token, err) == 0 &&
        (rc = check_token(exchange, akep, &token, err)) == 0) {
        use_token(akep, &token);
        akep->claimed.token = xstrdup(token.text);
        akep->claimed.token_mark = sha256(BYTES_OF(token.signature.bytes));
        err_set(&akep->mismatch, "the token of %s was not signed with this pool's key \"%s\"",
                akep->client, ad_text(token.claims, ATTR_TOKEN_KEY_ID));
    }
    token_free(&token);
    return rc;
}

static int read_password_claim(struct exchange *exchange, struct akep *akep, struct allot_err *err)
{
    struct span password = keyring_password(exchange->security->keyring);
    char *user;
    int rc;

    if (!get_random(exchange->wire, akep->client_random) || password.len == 0)
        return err_set(err, "one of us has no pool password");
    if (exchange->peer_knows_condor_pool ? !text_starts(akep->client, OLD_POOL_USER)
                                         : strcmp(akep->client, POOL_IDENTITY) != 0)
        return err_set(err, "the pool's password does not prove the name %.64s", akep->client);
    user = pool_user(exchange);
    rc = identity_set(&akep->claimed, AUTH_PASSWORD, user, err);
    free(user);
    if (rc < 0)
        return -1;
    use_password(akep, exchange->security);
    akep->claimed.token_mark = sha256(password);
    err_set(&akep->mismatch, "it has another pool password");
    return 0;
}

static void challenge(struct exchange *exchange, struct akep *akep, claim_reader *read_claim)
{
    struct wire *wire = exchange->wire;
    char *server;

    wire_get_int(wire); /* after a failure its random bytes are missing too */
    akep->client = xstrdup(get_name(wire));
    akep->claimed = identity_of_nobody();
    if (read_claim(exchange, akep, &akep->mismatch) < 0) {
        send_failure(wire, 2, 3);
        return;
    }
    server = akep->claimed.method == AUTH_TOKEN ? xstrdup(POOL_IDENTITY) : pool_user(exchange);
    crypto_must(RAND_bytes(akep->server_random, AKEP_RANDOM_BYTES));
    wire_put_int(wire, STATUS_OK);
    put_name(wire, akep->client);
    put_name(wire, server);
    wire_put_blob(wire, BYTES_OF(akep->client_random));
    wire_put_blob(wire, BYTES_OF(akep->server_random));
    put_proof(wire, akep, server);
    wire_end_message(wire);
    free(server);
}

static enum progress hear_client(struct exchange *exchange, claim_reader *read_claim,
                                 struct allot_err *err)
{
    struct akep *akep = exchange->state;
    int64_t status;

    if (exchange->heard == 0) {
        challenge(exchange, akep, read_claim);
        return PROGRESS_WAITING;
    }
    status = wire_get_int(exchange->wire);
    /* The proof is checked against our own copies of these two. */
    get_name(exchange->wire);
    wire_get_blob(exchange->wire);
    if (akep->key.len == 0 || status != STATUS_OK || !get_proof(exchange->wire, akep, NULL))
        return err_set(err, "%s", akep->mismatch.text);
    exchange->identity = identity_copy(&akep->claimed);
    return PROGRESS_DONE;
}

static enum progress hear_token(struct exchange *exchange, struct allot_err *err)
{
    return hear_client(exchange, read_token_claim, err);
}

static enum progress hear_password(struct exchange *exchange, struct allot_err *err)
{
    return hear_client(exchange, read_password_claim, err);
}

const struct method token_server = { sizeof(struct akep), NULL, hear_token, end_akep };
const struct method password_server = { sizeof(struct akep), NULL, hear_password, end_akep };

/* `token` is NULL for PASSWORD. */
static enum progress claim(struct wire *wire, struct akep *akep, const char *token)
{
    crypto_must(RAND_bytes(akep->client_random, AKEP_RANDOM_BYTES));
    wire_put_int(wire, STATUS_OK);
    put_name(wire, akep->client);
    if (token != NULL)
        wire_put_string(wire, token);
    wire_put_blob(wire, BYTES_OF(akep->client_random));
    wire_end_message(wire);
    return PROGRESS_WAITING;
}

static enum progress claim_token(struct exchange *exchange, struct allot_err *err)
{
    struct akep *akep = exchange->state;

    (void)err;
    akep->client = xstrdup(ad_text(exchange->token->claims, ATTR_TOKEN_SUBJECT));
    use_token(akep, exchange->token);
    return claim(exchange->wire, akep, exchange->token->text);
}

static enum progress claim_password(struct exchange *exchange, struct allot_err *err)
{
    struct akep *akep = exchange->state;

    (void)err;
    akep->client = pool_user(exchange);
    use_password(akep, exchange->security);
    return claim(exchange->wire, akep, NULL);
}

static enum progress respond(struct exchange *exchange, struct allot_err *err)
{
    bool has_token = exchange->method == &token_client;
    struct akep *akep = exchange->state;
    struct wire *wire = exchange->wire;
    int64_t status = wire_get_int(wire);
    const char *server;

    get_name(wire);
    server = get_name(wire);
    wire_get_blob(wire);
    if (status != STATUS_OK || !get_random(wire, akep->server_random) ||
        !get_proof(wire, akep, server) ||
        identity_set(&exchange->identity, has_token ? AUTH_TOKEN : AUTH_PASSWORD, server, NULL) <
            0) {
        send_failure(wire, 1, 2);
        return has_token ? err_set(err, "it refused our token, or has another key \"%s\"",
                                   ad_text(exchange->token->claims, ATTR_TOKEN_KEY_ID))
                         : err_set(err, "it has another pool password");
    }
    wire_put_int(wire, STATUS_OK);
    put_name(wire, akep->client);
    wire_put_blob(wire, BYTES_OF(akep->server_random));
    put_proof(wire, akep, NULL);
    wire_end_message(wire);
    return PROGRESS_DONE;
}

const struct method token_client = { sizeof(struct akep), claim_token, respond, end_akep };
const struct method password_client = { sizeof(struct akep), claim_password, respond, end_akep };
