/* prefetch.h - asking for memory before it is needed, so that the waits for it overlap. */
#ifndef ALLOT_BASE_PREFETCH_H
#define ALLOT_BASE_PREFETCH_H

#include <stddef.h>
#include <stdint.h>

enum {
    CACHE_LINE_BYTES = 64
};

/* Any address will do. */
static inline void prefetch(const void *address)
{
    __builtin_prefetch(address);
    __asm__ volatile(""); /* or GCC finds that the caller has no effect, and drops the call */
}

/* Likewise. The sums are of integers, since they may lead outside any object. */
static inline void prefetch_bytes(const void *start, size_t size)
{
    /* NOLINTBEGIN(performance-no-int-to-ptr) */
    for (size_t byte = 0; byte < size; byte += CACHE_LINE_BYTES)
        prefetch((const void *)((uintptr_t)start + byte));
    prefetch((const void *)((uintptr_t)start + size - 1));
    /* NOLINTEND(performance-no-int-to-ptr) */
}

#endif
