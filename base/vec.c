#include "base/vec.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum {
    SMALLEST_CAPACITY = 4,
    ZEROED_BYTES_MAX = 1 << 20,
    PAGES_BYTES = 64 << 10, /* a multiple of any page size */
};

/* Much of a large vector's room is never used, so the kernel is left to zero that when it is. */
static void zero(char *bytes, size_t len)
{
    size_t head = -(uintptr_t)bytes % PAGES_BYTES, pages = (len - head) / PAGES_BYTES * PAGES_BYTES;

    if (len > ZEROED_BYTES_MAX && madvise(bytes + head, pages, MADV_DONTNEED) == 0) {
        memset(bytes, 0, head);
        memset(bytes + head + pages, 0, len - head - pages);
    } else {
        memset(bytes, 0, len);
    }
}

void *vec_grown(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    size_t old = *capacity;
    size_t doubled = old ? old * 2 : SMALLEST_CAPACITY;
    char *grown;

    *capacity = needed > doubled ? needed : doubled;
    if (items == NULL)
        return xcalloc(*capacity, item_size);
    grown = xreallocarray(items, *capacity, item_size);
    zero(grown + old * item_size, (*capacity - old) * item_size);
    return grown;
}

void strvec_free(strvec *strings)
{
    vec_foreach (string, strings)
        free(*string);
    vec_free(strings);
}
