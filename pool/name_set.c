#include "pool/name_set.h"

bool name_set_add(struct name_set *set, struct ad_key key)
{
    if (name_set_has(set, key))
        return false;
    key.text = xstrndup(key.text, key.len);
    vec_push(&set->keys, key);
    return true;
}

void name_set_add_all(struct name_set *set, const struct name_set *more)
{
    vec_foreach (key, &more->keys)
        name_set_add(set, *key);
}

void name_set_truncate(struct name_set *set, size_t count)
{
    while (set->keys.count > count)
        free((char *)vec_pop(&set->keys).text);
}

void name_set_free(struct name_set *set)
{
    name_set_truncate(set, 0);
    vec_free(&set->keys);
}
