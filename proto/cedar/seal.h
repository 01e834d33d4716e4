/*
 * seal.h - one direction of a connection: first clear packets, of which it keeps a digest, and then
 * packets under AES-256-GCM. The first of those vouches for the digests of both directions, so
 * nobody can change a handshake unnoticed, nor replay an answer to another one.
 */
#ifndef ALLOT_PROTO_CEDAR_SEAL_H
#define ALLOT_PROTO_CEDAR_SEAL_H

#include "proto/cedar/crypto.h"

enum {
    SEAL_IV_BYTES = 16,
    SEAL_TAG_BYTES = 16,
};

/* Start from `{ 0 }`. */
struct seal {
    EVP_MD_CTX *transcript; /* NULL until a clear packet has passed */
    EVP_CIPHER_CTX *cipher; /* NULL while the direction is clear */
    struct secret digests[2];
    unsigned char iv[SEAL_IV_BYTES];
    uint32_t packets;
};

void seal_note_clear(struct seal *seal, struct span bytes);
/* Turns the cipher on in both directions. */
void seal_begin(struct seal *sending, struct seal *receiving, const struct secret *key);
void seal_free(struct seal *seal);

/* By how much the next packet's body is longer than what it carries. */
size_t seal_overhead(const struct seal *seal);
/* Appends the body of the packet that has this header. */
void seal_packet(struct seal *seal, struct span header, struct span plain, struct buf *out);
/* Puts the plain text in place of the body at the end of `buf`. False if it is not genuine. */
bool seal_open(struct seal *seal, struct span header, struct buf *buf, size_t body_at);

#endif
