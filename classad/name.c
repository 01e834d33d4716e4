#include "classad/name.h"

#include "base/hash.h"
#include "classad/representation.h"

struct ad_key ad_key(const char *name)
{
    size_t len = strlen(name);

    return (struct ad_key){ name, (uint32_t)len, (uint32_t)hash_folded(name, len) };
}

bool ad_name_is_plain(struct span name)
{
    for (size_t i = 0; i < name.len; i++) {
        char c = ascii_lower(name.data[i]);

        if (!(c >= 'a' && c <= 'z') && c != '_' && !(i > 0 && ascii_digit(c)))
            return false;
    }
    return name.len > 0;
}

/* `name` is zeroed, with room for the spelling and its NUL. */
static struct ad_name *spell(struct ad_name *name, struct span spelling)
{
    memcpy(name->spelling, spelling.data, spelling.len);
    name->key = ad_key(name->spelling);
    name->first = name;
    name->is_plain = ad_name_is_plain(spelling);
    return name;
}

const struct ad_name *name_in_arena(struct arena *arena, struct span spelling)
{
    return spell(arena_alloc(arena, 1, sizeof(struct ad_name) + spelling.len + 1), spelling);
}

static bool is_spelled(const void *item, const void *key)
{
    const struct ad_name *name = item;
    const struct span *spelling = key;

    return name->key.len == spelling->len &&
           memcmp(name->spelling, spelling->data, spelling->len) == 0;
}

static bool has_key(const void *item, const void *key)
{
    return ad_key_equals(((const struct ad_name *)item)->key, *(const struct ad_key *)key);
}

struct ad_name *name_intern(struct ad_store *store, struct span spelling)
{
    uint64_t hash = hash_bytes(spelling.data, spelling.len);
    struct ad_name *name = hashset_find(&store->spellings, hash, is_spelled, &spelling);

    if (name == NULL) {
        struct ad_name *first;

        name = spell(xcalloc(1, sizeof(*name) + spelling.len + 1), spelling);
        hashset_add(&store->spellings, hash, name);
        first = hashset_find(&store->keys, name->key.hash, has_key, &name->key);
        if (first != NULL) {
            first->references++;
            name->first = first;
            name->key = first->key;
        } else {
            hashset_add(&store->keys, name->key.hash, name);
        }
    }
    name->references++;
    return name;
}

void name_release(struct ad_store *store, struct ad_name *name)
{
    if (--name->references > 0)
        return;
    hashset_remove(&store->spellings, hash_bytes(name->spelling, name->key.len), name);
    if (name->first == name)
        hashset_remove(&store->keys, name->key.hash, name);
    else
        name_release(store, name->first);
    free(name);
}
