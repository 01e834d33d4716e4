/*
 * vec.h - growing arrays of any type. Start from `{ 0 }`. The macros take a pointer to the vector.
 */
#ifndef ALLOT_BASE_VEC_H
#define ALLOT_BASE_VEC_H

#include <stdlib.h>

#include "base/alloc.h"

#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type */                              \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

NEVER_NULL void *vec_grown(void *items, size_t *capacity, size_t needed, size_t item_size);

/* Makes room for `needed` items in all. New room is zeroed. Pointers to items go stale. */
#define vec_reserve(vec, needed)                                                                   \
    ((vec)->items == NULL || (needed) > (vec)->capacity                                            \
         ? (void)((vec)->items =                                                                   \
                      vec_grown((vec)->items, &(vec)->capacity, needed, sizeof(*(vec)->items)))    \
         : (void)0)

/* The item may be a compound literal. It must not itself change the vector. */
#define vec_push(vec, ...)                                                                         \
    do {                                                                                           \
        vec_reserve(vec, (vec)->count + 1);                                                        \
        (vec)->items[(vec)->count] = (__VA_ARGS__);                                                \
        (vec)->count++;                                                                            \
    } while (0)

#define vec_last(vec) ((vec)->items[(vec)->count - 1])
#define vec_pop(vec) ((vec)->items[--(vec)->count])
#define vec_free(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

#define vec_sort(vec, compare)                                                                     \
    ((vec)->count > 1 ? qsort((vec)->items, (vec)->count, sizeof(*(vec)->items), compare) : (void)0)

/* Declares `item` as a pointer to each item in turn. The body must not grow the vector. */
#define vec_foreach(item, vec)                                                                     \
    /* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration */                                \
    for (__typeof__((vec)->items + 0) item = (vec)->items;                                         \
         (item) != NULL && (item) < (vec)->items + (vec)->count; (item)++)

/* -1, 0 or 1, for comparison functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Strings that the vector owns. */
typedef VEC(char *) strvec;
void strvec_free(strvec *strings);

#endif
