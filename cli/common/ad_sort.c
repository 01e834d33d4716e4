#include "cli/common/ad_sort.h"

#include "base/arena.h"

struct sort_key {
    const char *text; /* NULL for a number */
    double number;
};

struct sort_item {
    const struct ad *ad;
    const struct sort_key *keys;
    size_t key_count;
    size_t arrival;
};

static struct sort_key key_of(struct value value, struct arena *arena)
{
    struct sort_key key = { 0 };
    struct buf text = { 0 };

    if (value.type == VALUE_STRING) {
        key.text = arena_strndup(arena, value.string, value.len);
    } else if (!value_to_real(value, &key.number)) {
        value_print(&text, value, SYNTAX_NEW);
        key.text = arena_strdup(arena, buf_text(&text));
        buf_free(&text);
    }
    return key;
}

static int compare_keys(const struct sort_key *a, const struct sort_key *b)
{
    if (a->text != NULL && b->text != NULL)
        return strcmp(a->text, b->text) == 0 ? 0 : strverscmp(a->text, b->text); /* often equal */
    if (a->text == NULL && b->text == NULL)
        return COMPARE(a->number, b->number);
    return a->text == NULL ? -1 : 1;
}

static int compare_items(const void *left, const void *right)
{
    const struct sort_item *a = left, *b = right;

    for (size_t i = 0; i < a->key_count; i++) {
        int order = compare_keys(&a->keys[i], &b->keys[i]);

        if (order != 0)
            return order;
    }
    return COMPARE(a->arrival, b->arrival);
}

void ads_sort(advec *ads, const exprvec *keys, struct evaluator *ev)
{
    struct arena arena = { 0 };
    VEC(struct sort_item) items = { 0 };

    for (size_t i = 0; i < ads->count; i++) {
        struct sort_key *own = arena_alloc(&arena, keys->count, sizeof(*own));

        for (size_t k = 0; k < keys->count; k++)
            own[k] = key_of(eval_expr(ev, keys->items[k], ads->items[i], NULL), &arena);
        vec_push(&items, (struct sort_item){ ads->items[i], own, keys->count, i });
    }
    vec_sort(&items, compare_items);
    for (size_t i = 0; i < items.count; i++)
        ads->items[i] = items.items[i].ad;
    vec_free(&items);
    arena_free(&arena);
}
