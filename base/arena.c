#include "base/arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT = 8,
    SMALLEST_BLOCK = 1024,
    LARGEST_BLOCK = 1 << 20, /* unless one allocation needs more */
};

struct arena_block {
    struct arena_block *older;
    size_t size;
    char bytes[];
};

static void *take(struct arena *arena, size_t size)
{
    size_t padded = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    struct arena_block *block = arena->newest;

    if (block == NULL || padded > block->size - arena->used) {
        size_t next = block == NULL ? SMALLEST_BLOCK : block->size * 2;

        if (next > LARGEST_BLOCK)
            next = LARGEST_BLOCK;
        if (next < padded)
            next = padded;
        block = xmalloc(sizeof(*block) + next);
        block->older = arena->newest;
        block->size = next;
        arena->newest = block;
        arena->used = 0;
    }
    arena->used += padded;
    arena->total += padded;
    return block->bytes + arena->used - padded;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    size_t bytes;

    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX)
        return must_alloc(NULL);
    return memset(take(arena, bytes), 0, bytes);
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    void *copy = take(arena, size);

    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_strndup(struct arena *arena, const char *text, size_t len)
{
    char *copy = take(arena, len + 1);

    if (len > 0)
        memcpy(copy, text, len);
    copy[len] = '\0';
    return copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return arena_strndup(arena, text, strlen(text));
}

static void free_blocks(struct arena_block *block)
{
    while (block != NULL) {
        struct arena_block *older = block->older;

        free(block);
        block = older;
    }
}

void arena_reset(struct arena *arena)
{
    if (arena->newest != NULL && arena->newest->older != NULL) {
        free_blocks(arena->newest->older);
        arena->newest->older = NULL;
    }
    arena->used = arena->total = 0;
}

void arena_free(struct arena *arena)
{
    free_blocks(arena->newest);
    *arena = (struct arena){ 0 };
}
