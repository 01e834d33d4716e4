#include "base/map.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/hash.h"

static bool has_key(const void *entry, const void *key)
{
    return strcmp(((const struct map_entry *)entry)->key, key) == 0;
}

static bool has_folded_key(const void *entry, const void *key)
{
    return strcasecmp(((const struct map_entry *)entry)->key, key) == 0;
}

static struct map_entry *find(const struct map *map, const char *key, uint64_t *hash)
{
    if (map->ignore_case) {
        *hash = hash_folded(key, strlen(key));
        return hashset_find(&map->entries, *hash, has_folded_key, key);
    }
    *hash = hash_bytes(key, strlen(key));
    return hashset_find(&map->entries, *hash, has_key, key);
}

void *map_get(const struct map *map, const char *key)
{
    uint64_t hash;
    const struct map_entry *entry = find(map, key, &hash);

    return entry != NULL ? entry->value : NULL;
}

bool map_has(const struct map *map, const char *key)
{
    uint64_t hash;

    return find(map, key, &hash) != NULL;
}

struct map_entry *map_entry(struct map *map, const char *key)
{
    uint64_t hash;
    struct map_entry *entry = find(map, key, &hash);
    size_t size;

    if (entry != NULL)
        return entry;
    size = strlen(key) + 1;
    entry = xcalloc(1, sizeof(*entry) + size);
    memcpy(entry->key, key, size);
    entry->previous = map->last;
    *(map->last != NULL ? &map->last->next : &map->first) = entry;
    map->last = entry;
    hashset_add(&map->entries, hash, entry);
    return entry;
}

void *map_put(struct map *map, const char *key, void *value)
{
    struct map_entry *entry = map_entry(map, key);
    void *old = entry->value;

    entry->value = value;
    return old;
}

void *map_remove(struct map *map, const char *key)
{
    uint64_t hash;
    struct map_entry *entry = find(map, key, &hash);
    void *value;

    if (entry == NULL)
        return NULL;
    hashset_remove(&map->entries, hash, entry);
    *(entry->previous != NULL ? &entry->previous->next : &map->first) = entry->next;
    *(entry->next != NULL ? &entry->next->previous : &map->last) = entry->previous;
    value = entry->value;
    free(entry);
    return value;
}

void map_free(struct map *map, void (*free_value)(void *))
{
    map_foreach (entry, map) {
        if (free_value != NULL)
            free_value(entry->value);
        free(entry);
    }
    hashset_free(&map->entries);
    map->first = map->last = NULL;
}
