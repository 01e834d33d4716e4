/* hash.h - hashes for tables in memory. They differ from run to run: never store or sort by one. */
#ifndef ALLOT_BASE_HASH_H
#define ALLOT_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

uint64_t hash_bytes(const void *bytes, size_t len);
/* Equal for texts that differ only in the case of ASCII letters. */
uint64_t hash_folded(const char *text, size_t len);

/* Folds one more word into a hash. Start from 0. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    uint64_t mixed = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);

    return (mixed ^ (mixed >> 32)) + 1;
}

#endif
