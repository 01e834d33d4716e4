/* blowfish.h - the cipher of datagrams, from OpenSSL's legacy provider, which nothing else sees. */
#ifndef ALLOT_PROTO_CEDAR_BLOWFISH_H
#define ALLOT_PROTO_CEDAR_BLOWFISH_H

#include "base/buf.h"
#include "base/err.h"
#include "base/text.h"

struct blowfish;

struct blowfish *blowfish_load(struct allot_err *err);
void blowfish_unload(struct blowfish *blowfish); /* accepts NULL */
/* Appends the plain text. */
void blowfish_decrypt(const struct blowfish *blowfish, struct span key, struct span ciphertext,
                      struct buf *out);

#endif
