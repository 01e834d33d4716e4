/*
 * hashset.h - a set of pointers to the caller's items, found by hash. Start from `{ 0 }`.
 * Its order is arbitrary, so no decision or output may follow it. For string keys, see map.h.
 *
 * A large set moves to a table of another size bit by bit, so that no one change takes long.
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

struct hashset_table {
    struct hashset_bucket *buckets;
    size_t capacity; /* 0 or a power of two */
};

struct hashset_move {
    struct hashset_table from;
    size_t left; /* the buckets from here on have been emptied */
};

struct hashset {
    struct hashset_table table;
    struct hashset_move *move; /* NULL unless one is under way */
    size_t count;
};

typedef bool hashset_matches(const void *item, const void *key);

/* The bucket of the item, or a free one. */
static inline const struct hashset_bucket *hashset_probe(const struct hashset_table *table,
                                                         uint64_t hash, hashset_matches *matches,
                                                         const void *key)
{
    size_t mask = table->capacity - 1, at = hash & mask;

    while (table->buckets[at].item != NULL &&
           (table->buckets[at].hash != hash || !matches(table->buckets[at].item, key)))
        at = (at + 1) & mask;
    return &table->buckets[at];
}

/* NULL if no item with this hash matches `key`. Inline, so that `matches` is inlined too. */
static inline void *hashset_find(const struct hashset *set, uint64_t hash, hashset_matches *matches,
                                 const void *key)
{
    void *item = set->count > 0 ? hashset_probe(&set->table, hash, matches, key)->item : NULL;

    if (item != NULL || set->move == NULL)
        return item;
    return hashset_probe(&set->move->from, hash, matches, key)->item;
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
