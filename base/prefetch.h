/* prefetch.h - asking for memory before it is needed, so that the waits for it overlap. */
#ifndef ALLOT_BASE_PREFETCH_H
#define ALLOT_BASE_PREFETCH_H

#include <stddef.h>

enum {
    CACHE_LINE_BYTES = 64
};

/* Any address will do. */
static inline void prefetch(const void *address)
{
    __builtin_prefetch(address);
    __asm__ volatile(""); /* or GCC finds that the caller has no effect, and drops the call */
}

static inline void prefetch_bytes(const void *start, size_t size)
{
    for (size_t byte = 0; byte < size; byte += CACHE_LINE_BYTES)
        prefetch((const char *)start + byte);
    prefetch((const char *)start + size - 1);
}

#endif
