#include "base/vec.h"

#include <string.h>

enum {
    SMALLEST_CAPACITY = 4
};

void *vec_grown(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    size_t old = *capacity;
    size_t doubled = old ? old * 2 : SMALLEST_CAPACITY;
    char *grown;

    *capacity = needed > doubled ? needed : doubled;
    if (items == NULL)
        return xcalloc(*capacity, item_size);
    grown = xreallocarray(items, *capacity, item_size);
    memset(grown + old * item_size, 0, (*capacity - old) * item_size);
    return grown;
}

void strvec_free(strvec *strings)
{
    vec_foreach (string, strings)
        free(*string);
    vec_free(strings);
}
