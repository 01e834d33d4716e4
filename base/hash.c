#include "base/hash.h"

#include <bsd/stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/text.h"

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

uint64_t hash_folded(const char *text, size_t len)
{
    char lower[128];
    uint64_t hash = seed;

    while (len > 0) {
        size_t part = len < sizeof(lower) ? len : sizeof(lower);

        for (size_t i = 0; i < part; i++)
            lower[i] = ascii_lower(text[i]);
        hash = XXH3_64bits_withSeed(lower, part, hash);
        text += part;
        len -= part;
    }
    return hash;
}
