#include "proto/cedar/seal.h"

#include <arpa/inet.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <string.h>

void seal_note_clear(struct seal *seal, struct span bytes)
{
    if (seal->transcript == NULL) {
        seal->transcript = must_alloc(EVP_MD_CTX_new());
        crypto_must(EVP_DigestInit_ex(seal->transcript, EVP_sha256(), NULL));
    }
    crypto_must(EVP_DigestUpdate(seal->transcript, bytes.data, bytes.len));
}

/* With no clear packets that is zeros, and not the digest of nothing. */
static struct secret end_transcript(struct seal *seal)
{
    struct secret digest = { 0 };

    if (seal->transcript != NULL)
        crypto_must(EVP_DigestFinal_ex(seal->transcript, digest.bytes, NULL));
    EVP_MD_CTX_free(seal->transcript);
    seal->transcript = NULL;
    return digest;
}

static void begin_cipher(struct seal *seal, const struct secret *key, bool encrypts)
{
    seal->cipher = must_alloc(EVP_CIPHER_CTX_new());
    crypto_must(EVP_CipherInit_ex(seal->cipher, EVP_aes_256_gcm(), NULL, NULL, NULL, encrypts));
    crypto_must(EVP_CIPHER_CTX_ctrl(seal->cipher, EVP_CTRL_GCM_SET_IVLEN, SEAL_IV_BYTES, NULL));
    crypto_must(EVP_CipherInit_ex(seal->cipher, NULL, NULL, key->bytes, NULL, encrypts));
}

void seal_begin(struct seal *sending, struct seal *receiving, const struct secret *key)
{
    /* Each direction has what its sender sent first, and then what that side received. */
    sending->digests[0] = receiving->digests[1] = end_transcript(sending);
    sending->digests[1] = receiving->digests[0] = end_transcript(receiving);
    begin_cipher(sending, key, true);
    begin_cipher(receiving, key, false);
    crypto_must(RAND_bytes(sending->iv, sizeof(sending->iv)));
}

void seal_free(struct seal *seal)
{
    EVP_MD_CTX_free(seal->transcript);
    EVP_CIPHER_CTX_free(seal->cipher);
    *seal = (struct seal){ 0 };
}

size_t seal_overhead(const struct seal *seal)
{
    if (seal->cipher == NULL)
        return 0;
    return SEAL_TAG_BYTES + (seal->packets == 0 ? SEAL_IV_BYTES : 0);
}

/* With no `to`, the bytes are only vouched for. */
static void feed(struct seal *seal, char *to, struct span bytes)
{
    int len;

    crypto_must(EVP_CipherUpdate(seal->cipher, (unsigned char *)to, &len,
                                 (const unsigned char *)bytes.data, (int)bytes.len));
}

static bool finish(struct seal *seal)
{
    unsigned char nothing[EVP_MAX_BLOCK_LENGTH];
    int len;

    return EVP_CipherFinal_ex(seal->cipher, nothing, &len) > 0;
}

static void begin_packet(struct seal *seal, struct span header)
{
    unsigned char nonce[SEAL_IV_BYTES];
    uint32_t counter;

    memcpy(nonce, seal->iv, sizeof(nonce));
    memcpy(&counter, nonce, sizeof(counter));
    counter = htonl(ntohl(counter) + seal->packets);
    memcpy(nonce, &counter, sizeof(counter));
    crypto_must(EVP_CipherInit_ex(seal->cipher, NULL, NULL, NULL, nonce, -1));
    if (seal->packets == 0)
        feed(seal, NULL, BYTES_OF(seal->digests));
    feed(seal, NULL, header);
    seal->packets++;
}

void seal_packet(struct seal *seal, struct span header, struct span plain, struct buf *out)
{
    char *room;

    if (seal->packets == 0)
        buf_add(out, seal->iv, sizeof(seal->iv));
    begin_packet(seal, header);
    room = buf_reserve(out, plain.len + SEAL_TAG_BYTES);
    feed(seal, room, plain);
    crypto_must(finish(seal));
    crypto_must(
        EVP_CIPHER_CTX_ctrl(seal->cipher, EVP_CTRL_GCM_GET_TAG, SEAL_TAG_BYTES, room + plain.len));
    buf_commit(out, plain.len + SEAL_TAG_BYTES);
}

bool seal_open(struct seal *seal, struct span header, struct buf *buf, size_t body_at)
{
    char *body = buf->data + body_at;
    size_t len = buf->len - body_at;

    if (len <= seal_overhead(seal))
        return false;
    len -= seal_overhead(seal);
    if (seal->packets == 0) {
        memcpy(seal->iv, body, SEAL_IV_BYTES);
        memmove(body, body + SEAL_IV_BYTES, len + SEAL_TAG_BYTES);
    }
    begin_packet(seal, header);
    feed(seal, body, (struct span){ body, len });
    crypto_must(
        EVP_CIPHER_CTX_ctrl(seal->cipher, EVP_CTRL_GCM_SET_TAG, SEAL_TAG_BYTES, body + len));
    buf_truncate(buf, body_at + len);
    return finish(seal);
}
