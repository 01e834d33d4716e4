/*
 * map.h - strings to pointers, walked in the order of insertion.
 * Start from `{ 0 }`, or from `{ .ignore_case = true }`.
 */
#ifndef ALLOT_BASE_MAP_H
#define ALLOT_BASE_MAP_H

#include "base/hashset.h"

struct map_entry {
    struct map_entry *next;
    struct map_entry *previous;
    void *value;
    char key[]; /* as first spelled */
};

struct map {
    bool ignore_case;
    struct hashset entries;
    struct map_entry *first;
    struct map_entry *last;
};

/* NULL if absent. */
void *map_get(const struct map *map, const char *key);
bool map_has(const struct map *map, const char *key);
/* Finds the entry, or adds one with a copy of `key` and a NULL value. Entries never move. */
struct map_entry *map_entry(struct map *map, const char *key);
/* Both return the value that the key had, or NULL. */
void *map_put(struct map *map, const char *key, void *value);
void *map_remove(struct map *map, const char *key);
/* Empties the map, passing each value to `free_value` unless that is NULL. */
void map_free(struct map *map, void (*free_value)(void *));

static inline size_t map_count(const struct map *map)
{
    return map->entries.count;
}

/* Declares `entry`. The body may remove that entry, and no other. */
#define map_foreach(entry, map)                                                                    \
    for (struct map_entry *entry = (map)->first, *entry##_next; /* NOLINT(bugprone-macro-*) */     \
         (entry) != NULL && (entry##_next = (entry)->next, true); (entry) = entry##_next)

#endif
