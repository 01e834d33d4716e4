/* words.h - numbers in LEB128, seven bits a byte and the lowest first, for what is sent. */
#ifndef ALLOT_STORE_WORDS_H
#define ALLOT_STORE_WORDS_H

#include "base/buf.h"
#include "base/text.h"

enum {
    WORD_BYTES_MAX = 10
};

static inline void word_put(struct buf *out, int64_t number)
{
    unsigned char *bytes = (unsigned char *)buf_reserve(out, WORD_BYTES_MAX);
    uint64_t rest = (uint64_t)number;
    size_t len = 0;

    for (; rest >= 0x80; rest >>= 7)
        bytes[len++] = (unsigned char)(rest | 0x80);
    bytes[len++] = (unsigned char)rest;
    buf_commit(out, len);
}

/* Cuts it off `rest`. False if that has no whole one. */
static inline bool word_take(struct span *rest, int64_t *number)
{
    uint64_t word = 0;

    for (size_t i = 0; i < rest->len && i < WORD_BYTES_MAX; i++) {
        unsigned char byte = (unsigned char)rest->data[i];

        word |= (uint64_t)(byte & 0x7f) << 7 * i;
        if (byte < 0x80) {
            *number = (int64_t)word;
            *rest = span_after(*rest, i + 1);
            return true;
        }
    }
    return false;
}

#endif
