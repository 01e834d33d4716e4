#include "base/hashset.h"

#include <stdlib.h>

#include "base/alloc.h"

enum {
    SMALLEST_CAPACITY = 8,
    MOVED_AT_ONCE_MAX = 1 << 16, /* buckets, which take a millisecond or two */
    MOVED_PER_CHANGE = 32,       /* of more; so a move ends long before the new table is full */
};

static void place(struct hashset_table *table, struct hashset_bucket bucket)
{
    size_t mask = table->capacity - 1;
    size_t at = bucket.hash & mask;

    while (table->buckets[at].item != NULL)
        at = (at + 1) & mask;
    table->buckets[at] = bucket;
}

/* Pulls back each later item that probed past the hole, so that no tombstone is needed. */
static void vacate(struct hashset_table *table, size_t hole)
{
    size_t mask = table->capacity - 1;

    for (size_t at = (hole + 1) & mask; table->buckets[at].item != NULL; at = (at + 1) & mask) {
        size_t probed = (at - table->buckets[at].hash) & mask;

        if (probed >= ((at - hole) & mask)) {
            table->buckets[hole] = table->buckets[at];
            hole = at;
        }
    }
    table->buckets[hole].item = NULL;
}

static void end_move(struct hashset *set)
{
    if (set->move != NULL)
        free(set->move->from.buckets);
    free(set->move);
    set->move = NULL;
}

/* From the end, where an item seldom has another behind it. */
static void go_on_moving(struct hashset *set)
{
    struct hashset_move *move = set->move;

    for (int i = 0; i < MOVED_PER_CHANGE; i++) {
        for (move->left--; move->from.buckets[move->left].item != NULL;) {
            place(&set->table, move->from.buckets[move->left]);
            vacate(&move->from, move->left);
        }
    }
    if (move->left == 0)
        end_move(set);
}

static void resize(struct hashset *set, size_t capacity)
{
    struct hashset_table old = set->table;

    set->table = (struct hashset_table){ xcalloc(capacity, sizeof(*old.buckets)), capacity };
    if (old.capacity > MOVED_AT_ONCE_MAX) {
        set->move = xmemdup(&(struct hashset_move){ old, old.capacity }, sizeof(*set->move));
        return;
    }
    for (size_t at = 0; at < old.capacity; at++) {
        if (old.buckets[at].item != NULL)
            place(&set->table, old.buckets[at]);
    }
    free(old.buckets);
}

void hashset_add(struct hashset *set, uint64_t hash, void *item)
{
    size_t capacity = set->table.capacity;

    if (set->move != NULL)
        go_on_moving(set);
    else if ((set->count + 1) * 3 > capacity * 2)
        resize(set, capacity > 0 ? capacity * 2 : SMALLEST_CAPACITY);
    place(&set->table, (struct hashset_bucket){ hash, item });
    set->count++;
}

static bool is_same(const void *item, const void *other)
{
    return item == other;
}

void hashset_remove(struct hashset *set, uint64_t hash, const void *item)
{
    struct hashset_table *table = &set->table;
    const struct hashset_bucket *bucket = hashset_probe(table, hash, is_same, item);

    if (bucket->item == NULL) {
        table = &set->move->from;
        bucket = hashset_probe(table, hash, is_same, item);
    }
    vacate(table, (size_t)(bucket - table->buckets));
    set->count--;
    if (set->move != NULL)
        go_on_moving(set);
    else if (set->table.capacity > SMALLEST_CAPACITY && set->count * 16 < set->table.capacity)
        resize(set, set->table.capacity / 2);
}

void *hashset_next(const struct hashset *set, size_t *cursor)
{
    size_t capacity = set->table.capacity;

    while (*cursor < capacity + (set->move != NULL ? set->move->left : 0)) {
        size_t at = (*cursor)++;
        void *item = at < capacity ? set->table.buckets[at].item
                                   : set->move->from.buckets[at - capacity].item;

        if (item != NULL)
            return item;
    }
    return NULL;
}

void hashset_free(struct hashset *set)
{
    end_move(set);
    free(set->table.buckets);
    *set = (struct hashset){ 0 };
}
