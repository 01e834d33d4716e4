/* arena.h - many small allocations that end together. Start from `{ 0 }`. One thread at a time. */
#ifndef ALLOT_BASE_ARENA_H
#define ALLOT_BASE_ARENA_H

#include <stddef.h>

#include "base/alloc.h"

struct arena {
    struct arena_block *newest;
    size_t used;  /* bytes of the newest block */
    size_t total; /* bytes handed out since the last reset */
};

/* Zeroed, and aligned for any scalar up to 8 bytes. */
NEVER_NULL void *arena_alloc(struct arena *arena, size_t count, size_t size);
NEVER_NULL void *arena_copy(struct arena *arena, const void *bytes, size_t size);
/* Copies exactly `len` bytes and adds a NUL. */
NEVER_NULL char *arena_strndup(struct arena *arena, const char *text, size_t len);
NEVER_NULL char *arena_strdup(struct arena *arena, const char *text);

/* Ends all allocations, and keeps one block for the next ones. */
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);

#endif
