#include "classad/ad_store.h"

#include "classad/representation.h"

struct ad_store *ad_store_create(void)
{
    return xcalloc(1, sizeof(struct ad_store));
}

void ad_store_destroy(struct ad_store *store)
{
    if (store == NULL)
        return;
    builder_destroy(store->spare_builder);
    hashset_free(&store->spellings);
    hashset_free(&store->keys);
    hashset_free(&store->expressions);
    hashset_free(&store->layouts);
    arena_free(&store->parsing);
    free(store);
}

struct ad_store_counts ad_store_counts(const struct ad_store *store)
{
    return (struct ad_store_counts){
        .ads = store->ad_count,
        .names = store->spellings.count,
        .expressions = store->expressions.count,
        .layouts = store->layouts.count,
    };
}
