#include "base/hashset.h"

#include <stdlib.h>

#include "base/alloc.h"

enum {
    SMALLEST_CAPACITY = 8
};

static void place(struct hashset *set, struct hashset_bucket bucket)
{
    size_t mask = set->capacity - 1;
    size_t at = bucket.hash & mask;

    while (set->buckets[at].item != NULL)
        at = (at + 1) & mask;
    set->buckets[at] = bucket;
}

static void resize(struct hashset *set, size_t capacity)
{
    struct hashset old = *set;

    set->buckets = xcalloc(capacity, sizeof(*set->buckets));
    set->capacity = capacity;
    for (size_t at = 0; at < old.capacity; at++) {
        if (old.buckets[at].item != NULL)
            place(set, old.buckets[at]);
    }
    free(old.buckets);
}

void hashset_add(struct hashset *set, uint64_t hash, void *item)
{
    if ((set->count + 1) * 3 > set->capacity * 2)
        resize(set, set->capacity ? set->capacity * 2 : SMALLEST_CAPACITY);
    place(set, (struct hashset_bucket){ hash, item });
    set->count++;
}

void hashset_remove(struct hashset *set, uint64_t hash, const void *item)
{
    size_t mask = set->capacity - 1;
    size_t hole = hash & mask;

    while (set->buckets[hole].item != item)
        hole = (hole + 1) & mask;
    /* Pull back each later item that probed past the hole, so that no tombstone is needed. */
    for (size_t at = (hole + 1) & mask; set->buckets[at].item != NULL; at = (at + 1) & mask) {
        size_t probed = (at - set->buckets[at].hash) & mask;

        if (probed >= ((at - hole) & mask)) {
            set->buckets[hole] = set->buckets[at];
            hole = at;
        }
    }
    set->buckets[hole].item = NULL;
    set->count--;
    if (set->capacity > SMALLEST_CAPACITY && set->count * 16 < set->capacity)
        resize(set, set->capacity / 2);
}

void *hashset_next(const struct hashset *set, size_t *cursor)
{
    while (*cursor < set->capacity) {
        void *item = set->buckets[(*cursor)++].item;

        if (item != NULL)
            return item;
    }
    return NULL;
}

void hashset_free(struct hashset *set)
{
    free(set->buckets);
    *set = (struct hashset){ 0 };
}
