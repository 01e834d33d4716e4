#include "pool/name_set.h"

#include <strings.h>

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

bool name_set_equals(const struct name_set *a, const struct name_set *b)
{
    for (size_t i = 0; a->keys.count == b->keys.count && i < a->keys.count; i++) {
        if (!ad_key_equals(a->keys.items[i], b->keys.items[i]) &&
            !name_set_has(b, a->keys.items[i]))
            return false;
    }
    return a->keys.count == b->keys.count;
}

static int compare_folded(const void *a, const void *b)
{
    return strcasecmp(*(char *const *)a, *(char *const *)b);
}

strvec name_set_sorted(const struct name_set *set)
{
    strvec names = { 0 };

    vec_foreach (key, &set->keys)
        vec_push(&names, xstrdup(key->text));
    vec_sort(&names, compare_folded);
    return names;
}

struct name_set name_set_in_arena(const struct name_set *set, struct arena *arena)
{
    struct name_set copy = { { .count = set->keys.count } };

    copy.keys.items = arena_copy(arena, set->keys.items, set->keys.count * sizeof(struct ad_key));
    vec_foreach (key, &copy.keys)
        key->text = arena_strndup(arena, key->text, key->len);
    return copy;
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
