/* words.h - numbers as eight little-endian bytes, for what travels between managers. */
#ifndef ALLOT_STORE_WORDS_H
#define ALLOT_STORE_WORDS_H

#include <endian.h>
#include <string.h>

#include "base/buf.h"
#include "base/text.h"

static inline void word_put(struct buf *out, int64_t number)
{
    uint64_t word = htole64((uint64_t)number);

    buf_add(out, &word, sizeof(word));
}

/* Cuts it off `rest`. False if that is too short. */
static inline bool word_take(struct span *rest, int64_t *number)
{
    uint64_t word;

    if (rest->len < sizeof(word))
        return false;
    memcpy(&word, rest->data, sizeof(word));
    *number = (int64_t)le64toh(word);
    *rest = span_after(*rest, sizeof(word));
    return true;
}

#endif
