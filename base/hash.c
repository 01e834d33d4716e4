#include "base/hash.h"

#include <bsd/stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Random, so that a peer cannot prepare names that all fall into one bucket. */
static uint64_t seed;

__attribute__((constructor)) static void choose_seed(void)
{
    arc4random_buf(&seed, sizeof(seed));
}

uint64_t hash_bytes(const void *bytes, size_t len)
{
    return XXH3_64bits_withSeed(bytes, len, seed);
}

/* Eight letters at once. The sums carry into the top bit of each byte from 'A' on, and past 'Z'. */
static uint64_t lower_word(uint64_t word)
{
    const uint64_t each = UINT64_C(0x0101010101010101), low = word & 0x7f * each;
    const uint64_t is_upper = (low + (0x80 - 'A') * each) & ~(low + (0x7f - 'Z') * each) & ~word;

    return word | (is_upper & 0x80 * each) >> 2;
}

/* The last word of a text overlaps the one before it. */
static uint64_t word_at(const char *text, size_t len, size_t at)
{
    uint64_t word = 0;

    if (len >= sizeof(word))
        memcpy(&word, text + (at + sizeof(word) <= len ? at : len - sizeof(word)), sizeof(word));
    for (size_t i = 0; len < sizeof(word) && i < len; i++)
        word = word << 8 | (unsigned char)text[i];
    return word;
}

/* It writes whole words, as the hash would wait long to read what was written byte by byte. */
uint64_t hash_folded(const char *text, size_t len)
{
    uint64_t lower[16], hash = seed + len;

    for (size_t at = 0; at < len;) {
        size_t count = 0;

        for (; at < len && count < sizeof(lower) / sizeof(*lower); at += sizeof(*lower))
            lower[count++] = lower_word(word_at(text, len, at));
        hash = XXH3_64bits_withSeed(lower, count * sizeof(*lower), hash);
    }
    return hash;
}
