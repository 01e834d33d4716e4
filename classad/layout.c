/* layout.c - the lists of names that ads share. */
#include "base/hash.h"
#include "classad/representation.h"

struct name_list {
    struct ad_name *const *names;
    size_t count;
};

static uint64_t hash_names(struct name_list list)
{
    return hash_bytes(list.names, list.count * sizeof(*list.names));
}

static bool has_names(const void *item, const void *key)
{
    const struct layout *layout = item;
    const struct name_list *list = key;

    return layout->count == list->count &&
           memcmp(layout->names, list->names, list->count * sizeof(*list->names)) == 0;
}

static struct layout *layout_create(struct name_list list)
{
    size_t entries = 2;
    struct layout *layout;

    while (entries < list.count * 2)
        entries *= 2;
    layout = xcalloc(1, sizeof(*layout) + list.count * sizeof(*layout->names) +
                            entries * sizeof(*layout->index));
    layout->mask = (uint32_t)entries - 1;
    layout->index = (uint32_t *)(layout->names + list.count);
    for (size_t i = 0; i < list.count; i++) {
        struct ad_key key = list.names[i]->key;
        uint32_t at = key.hash;

        if (layout_find(layout, key) != NO_POSITION) {
            free(layout);
            return NULL;
        }
        while (layout->index[at & layout->mask] != 0)
            at++;
        layout->names[layout->count++] = list.names[i];
        layout->index[at & layout->mask] = (key.hash & 0xffff0000) | layout->count;
    }
    return layout;
}

struct layout *layout_intern(struct ad_store *store, struct ad_name *const *names, size_t count)
{
    struct name_list list = { names, count };
    uint64_t hash = hash_names(list);
    struct layout *layout = hashset_find(&store->layouts, hash, has_names, &list);

    if (layout == NULL) {
        layout = count <= LAYOUT_NAMES_MAX ? layout_create(list) : NULL;
        if (layout == NULL)
            return NULL;
        layout->store = store;
        layout->serial = ++store->last_layout_serial;
        for (size_t i = 0; i < count; i++)
            names[i]->references++;
        hashset_add(&store->layouts, hash, layout);
    }
    layout->references++;
    return layout;
}

void layout_release(struct layout *layout)
{
    if (--layout->references > 0)
        return;
    hashset_remove(&layout->store->layouts,
                   hash_names((struct name_list){ layout->names, layout->count }), layout);
    for (size_t i = 0; i < layout->count; i++)
        name_release(layout->store, layout->names[i]);
    free(layout);
}
