/* crypto.h - the primitives of HTCondor's security, in the forms in which it uses them. */
#ifndef ALLOT_PROTO_CEDAR_CRYPTO_H
#define ALLOT_PROTO_CEDAR_CRYPTO_H

#include <openssl/types.h>

#include "base/buf.h"
#include "base/text.h"

enum {
    SECRET_BYTES = 32
};

/* An AES-256 key, or the result of SHA-256 or HKDF. */
struct secret {
    unsigned char bytes[SECRET_BYTES];
};

#define BYTES_OF(array) ((struct span){ (const char *)(array), sizeof(array) })

static inline struct span bytes_in(const struct buf *buf)
{
    return (struct span){ buf_text(buf), buf->len };
}

/* For OpenSSL calls that no input can make fail. Ends the program if `result` is not positive. */
void crypto_must(int result);

/* In a time that depends only on the lengths. */
bool bytes_match(struct span a, struct span b);
/* Appends twice `bytes` digits, that nobody can guess. */
void random_hex(struct buf *out, size_t bytes);

struct secret sha256(struct span bytes);
/* HKDF-SHA256. `material` must not be empty. */
struct secret derive_secret(struct span material, struct span salt, const char *purpose);
/* The AES key that comes of a key agreement, or of a capability's secret. */
struct secret derive_session_key(struct span material);
/* Appends the HMAC with this digest, such as "SHA256". */
void hmac_add(struct buf *out, const char *digest, struct span key, struct span message);

enum base64_form {
    BASE64_PADDED,
    BASE64_URL, /* as in a JWT: with - and _, and no padding */
};

void base64_add(struct buf *out, struct span bytes, enum base64_form form);
/* Reads either form. */
bool base64_read(struct buf *out, struct span text);

/* Makes a P-256 key, for EVP_PKEY_free(), and appends its ECDHPublicKey. */
EVP_PKEY *key_share_create(struct buf *public_text);
/* False unless `their_text` is a point on the curve. */
bool key_share_agree(EVP_PKEY *ours, const char *their_text, struct secret *session_key);

#endif
