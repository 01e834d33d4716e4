#include "classad/picker.h"

#include "classad/representation.h"

enum {
    LAYOUTS_KEPT = 64
};

/* One of the picker's keys that a layout has. */
struct found_key {
    uint32_t place;
    uint32_t position;
};

struct known_layout {
    uint64_t serial; /* 0 if there is none */
    VEC(struct found_key) found;
};

struct picked_cell {
    ad_cell cell; /* 0 if the ad has none */
    const struct ad_name *name;
};

struct ad_picker {
    struct ad_key *keys;
    size_t count;
    struct known_layout layouts[LAYOUTS_KEPT];
    struct picked_cell picked[];
};

struct ad_picker *ad_picker_create(const struct ad_key *keys, size_t count)
{
    struct ad_picker *picker = xcalloc(1, sizeof(*picker) + count * sizeof(*picker->picked));

    picker->keys = xmemdup(keys, count * sizeof(*keys));
    picker->count = count;
    return picker;
}

void ad_picker_destroy(struct ad_picker *picker)
{
    if (picker == NULL)
        return;
    for (size_t i = 0; i < LAYOUTS_KEPT; i++)
        vec_free(&picker->layouts[i].found);
    free(picker->keys);
    free(picker);
}

static const struct known_layout *know(struct ad_picker *picker, const struct layout *layout)
{
    struct known_layout *known = &picker->layouts[layout->serial % LAYOUTS_KEPT];

    if (known->serial == layout->serial)
        return known;
    known->serial = layout->serial;
    known->found.count = 0;
    for (uint32_t place = 0; place < picker->count; place++) {
        uint32_t position = layout_find(layout, picker->keys[place]);

        if (position != NO_POSITION)
            vec_push(&known->found, (struct found_key){ place, position });
    }
    return known;
}

void ad_picker_prefetch(struct ad_picker *picker, const struct ad *ad)
{
    const struct known_layout *known = ad != NULL ? know(picker, ad->layout) : NULL;

    for (size_t i = 0; known != NULL && i < known->found.count; i++)
        prefetch(&ad->cells[known->found.items[i].position]);
}

void ad_picker_prefetch_expressions(struct ad_picker *picker, const struct ad *ad)
{
    const struct known_layout *known = ad != NULL ? know(picker, ad->layout) : NULL;

    for (size_t i = 0; known != NULL && i < known->found.count; i++) {
        const struct expr *expr = cell_expr(ad->cells[known->found.items[i].position]);

        if (expr != NULL)
            prefetch_bytes(expr, 2 * CACHE_LINE_BYTES);
    }
}

static void pick_from(struct ad_picker *picker, const struct ad *ad)
{
    const struct known_layout *known;

    if (ad->parent != NULL)
        pick_from(picker, ad->parent);
    known = know(picker, ad->layout);
    for (size_t i = 0; i < known->found.count; i++) {
        struct found_key found = known->found.items[i];
        ad_cell cell = ad->cells[found.position];

        picker->picked[found.place] =
            (struct picked_cell){ cell, ad->layout->names[found.position] };
        prefetch(cell_expr(cell) != NULL ? (void *)cell_expr(cell) : (void *)picker);
    }
}

void ad_pick(struct ad_picker *picker, const struct ad *ad)
{
    memset(picker->picked, 0, picker->count * sizeof(*picker->picked));
    pick_from(picker, ad);
}

bool ad_picked(const struct ad_picker *picker, size_t place, struct ad_attr *attr)
{
    if (picker->picked[place].cell == 0)
        return false;
    cell_describe(picker->picked[place].cell, picker->picked[place].name, attr);
    return true;
}

bool ad_picked_are_constant(const struct ad_picker *picker)
{
    for (size_t place = 0; place < picker->count; place++) {
        const struct expr *expr = cell_expr(picker->picked[place].cell);

        if (expr != NULL && expr->root.kind != TERM_LITERAL)
            return false;
    }
    return true;
}

uint64_t ad_picked_fingerprint(const struct ad_picker *picker, size_t place)
{
    return cell_fingerprint(picker->picked[place].cell);
}
