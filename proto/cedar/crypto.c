#include "proto/cedar/crypto.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/kdf.h>
#include <openssl/rand.h>
#include <string.h>

#include "base/log.h"

void crypto_must(int result)
{
    if (result > 0)
        return;
    log_error("OpenSSL failed: %s", ERR_error_string(ERR_get_error(), NULL));
    abort();
}

bool bytes_match(struct span a, struct span b)
{
    return a.len == b.len && CRYPTO_memcmp(a.data, b.data, a.len) == 0;
}

void random_hex(struct buf *out, size_t bytes)
{
    unsigned char *random = xmalloc(bytes);

    crypto_must(RAND_bytes(random, (int)bytes));
    for (size_t i = 0; i < bytes; i++)
        buf_printf(out, "%02x", random[i]);
    free(random);
}

struct secret sha256(struct span bytes)
{
    struct secret digest;

    crypto_must(EVP_Digest(bytes.data, bytes.len, digest.bytes, NULL, EVP_sha256(), NULL));
    return digest;
}

struct secret derive_secret(struct span material, struct span salt, const char *purpose)
{
    EVP_KDF *hkdf = must_alloc(EVP_KDF_fetch(NULL, "HKDF", NULL));
    EVP_KDF_CTX *context = must_alloc(EVP_KDF_CTX_new(hkdf));
    const OSSL_PARAM parameters[] = {
        OSSL_PARAM_construct_utf8_string(OSSL_KDF_PARAM_DIGEST, "SHA256", 0),
        OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_KEY, (char *)material.data, material.len),
        OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_SALT, (char *)salt.data, salt.len),
        OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_INFO, (char *)purpose, strlen(purpose)),
        OSSL_PARAM_construct_end(),
    };
    struct secret derived;

    crypto_must(EVP_KDF_derive(context, derived.bytes, sizeof(derived.bytes), parameters));
    EVP_KDF_CTX_free(context);
    EVP_KDF_free(hkdf);
    return derived;
}

struct secret derive_session_key(struct span material)
{
    return derive_secret(material, span_of("htcondor"), "keygen");
}

void hmac_add(struct buf *out, const char *digest, struct span key, struct span message)
{
    unsigned char *room = (unsigned char *)buf_reserve(out, EVP_MAX_MD_SIZE);
    size_t len = 0;

    crypto_must(EVP_Q_mac(NULL, "HMAC", NULL, digest, NULL, key.data, key.len,
                          (const unsigned char *)message.data, message.len, room, EVP_MAX_MD_SIZE,
                          &len) != NULL);
    buf_commit(out, len);
}

static void replace_each(char *text, char old, char replacement)
{
    while ((text = strchr(text, old)) != NULL)
        *text = replacement;
}

void base64_add(struct buf *out, struct span bytes, enum base64_form form)
{
    char *text = buf_reserve(out, EVP_ENCODE_LENGTH(bytes.len));

    EVP_EncodeBlock((unsigned char *)text, (const unsigned char *)bytes.data, (int)bytes.len);
    if (form == BASE64_URL) {
        replace_each(text, '+', '-');
        replace_each(text, '/', '_');
        replace_each(text, '=', '\0');
    }
    buf_commit(out, strlen(text));
}

bool base64_read(struct buf *out, struct span text)
{
    struct buf padded = { 0 };
    size_t padding;
    int len;

    while (text.len > 0 && text.data[text.len - 1] == '=')
        text.len--;
    if (text.len == 0 || text.len % 4 == 1)
        return false;
    padding = -text.len % 4;
    buf_add(&padded, text.data, text.len);
    buf_repeat(&padded, '=', padding);
    replace_each(padded.data, '-', '+');
    replace_each(padded.data, '_', '/');
    len = EVP_DecodeBlock((unsigned char *)buf_reserve(out, padded.len),
                          (const unsigned char *)padded.data, (int)padded.len);
    buf_commit(out, len > (int)padding ? (size_t)len - padding : 0);
    buf_free(&padded);
    return len > (int)padding;
}

EVP_PKEY *key_share_create(struct buf *public_text)
{
    EVP_PKEY *key = must_alloc(EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256"));
    unsigned char *point = NULL;
    size_t len = EVP_PKEY_get1_encoded_public_key(key, &point);

    base64_add(public_text, (struct span){ must_alloc(point), len }, BASE64_PADDED);
    OPENSSL_free(point);
    return key;
}

bool key_share_agree(EVP_PKEY *ours, const char *their_text, struct secret *session_key)
{
    EVP_PKEY_CTX *context = must_alloc(EVP_PKEY_CTX_new(ours, NULL));
    EVP_PKEY *theirs = must_alloc(EVP_PKEY_new());
    struct buf point = { 0 };
    struct secret shared;
    size_t len = sizeof(shared.bytes);
    bool agreed =
        base64_read(&point, span_of(their_text)) && EVP_PKEY_copy_parameters(theirs, ours) > 0 &&
        EVP_PKEY_set1_encoded_public_key(theirs, (unsigned char *)point.data, point.len) > 0 &&
        EVP_PKEY_derive_init(context) > 0 && EVP_PKEY_derive_set_peer(context, theirs) > 0 &&
        EVP_PKEY_derive(context, shared.bytes, &len) > 0;

    if (agreed)
        *session_key = derive_session_key(BYTES_OF(shared.bytes));
    ERR_clear_error();
    buf_free(&point);
    EVP_PKEY_free(theirs);
    EVP_PKEY_CTX_free(context);
    return agreed;
}
