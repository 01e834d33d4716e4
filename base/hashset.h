/*
 * hashset.h - a set of pointers to the caller's items, found by hash. Start from `{ 0 }`.
 * Its order is arbitrary, so no decision or output may follow it. For string keys, see map.h.
 */
#ifndef ALLOT_BASE_HASHSET_H
#define ALLOT_BASE_HASHSET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct hashset_bucket {
    uint64_t hash;
    void *item; /* NULL if free */
};

struct hashset {
    struct hashset_bucket *buckets;
    size_t capacity; /* 0 or a power of two */
    size_t count;
};

typedef bool hashset_matches(const void *item, const void *key);

/* NULL if no item with this hash matches `key`. Inline, so that `matches` is inlined too. */
static inline void *hashset_find(const struct hashset *set, uint64_t hash, hashset_matches *matches,
                                 const void *key)
{
    size_t mask = set->capacity - 1;

    if (set->count == 0)
        return NULL;
    for (size_t at = hash & mask; set->buckets[at].item != NULL; at = (at + 1) & mask) {
        if (set->buckets[at].hash == hash && matches(set->buckets[at].item, key))
            return set->buckets[at].item;
    }
    return NULL;
}

void hashset_add(struct hashset *set, uint64_t hash, void *item);
/* `item` must be in the set, under this hash. */
void hashset_remove(struct hashset *set, uint64_t hash, const void *item);
/* Frees the table and not the items. */
void hashset_free(struct hashset *set);

/* The first item at or after `*cursor`, which moves past it. NULL at the end. */
void *hashset_next(const struct hashset *set, size_t *cursor);

/* Sets `item`, a pointer declared before, to each item. The body must not change the set. */
#define hashset_foreach(item, set)                                                                 \
    for (size_t item##_cursor = 0; ((item) = hashset_next(set, &item##_cursor)) != NULL;)

#endif
