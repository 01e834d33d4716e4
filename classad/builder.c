#include "classad/builder.h"

#include "classad/draft.h"
#include "classad/print.h"

enum {
    SHORT_TAIL = 16
}; /* names worth searching one by one */

struct ad_builder *ad_begin_like(struct ad_store *store, const struct ad *like)
{
    struct ad_builder *builder = store->spare_builder;

    if (builder == NULL)
        builder = xcalloc(1, sizeof(*builder));
    store->spare_builder = NULL;
    builder->store = store;
    builder->like = ad_keep(like);
    vec_reserve(&builder->names, 1);
    vec_reserve(&builder->cells, 1);
    return builder;
}

struct ad_builder *ad_begin(struct ad_store *store)
{
    return ad_begin_like(store, NULL);
}

struct ad_builder *ad_begin_copy(const struct ad *ad)
{
    struct ad_builder *builder = ad_begin_like(ad->layout->store, ad);
    size_t count = ad->layout->count;

    builder->parent = ad_keep(ad->parent);
    vec_reserve(&builder->names, count);
    vec_reserve(&builder->cells, count);
    memcpy(builder->names.items, ad->layout->names, count * sizeof(struct ad_name *));
    memcpy(builder->cells.items, ad->cells, count * sizeof(ad_cell));
    builder->names.count = builder->cells.count = builder->aligned = count;
    for (size_t i = 0; i < count; i++)
        cell_keep(ad->cells[i]);
    return builder;
}

struct ad_builder *ad_begin_child(const struct ad *parent)
{
    struct ad_builder *builder = ad_begin(parent->layout->store);

    builder->parent = ad_keep(parent);
    return builder;
}

void builder_destroy(struct ad_builder *builder)
{
    if (builder == NULL)
        return;
    vec_free(&builder->names);
    vec_free(&builder->cells);
    vec_free(&builder->held);
    buf_free(&builder->scratch);
    free(builder);
}

void ad_abandon(struct ad_builder *builder)
{
    if (builder == NULL)
        return;
    vec_foreach (cell, &builder->cells)
        cell_release(*cell);
    vec_foreach (name, &builder->held)
        name_release(builder->store, *name);
    ad_release(builder->like);
    ad_release(builder->parent);
    builder->parent = NULL;
    builder->names.count = builder->cells.count = builder->held.count = 0;
    builder->aligned = builder->expected = 0;
    builder_destroy(builder->store->spare_builder);
    builder->store->spare_builder = builder;
}

struct ad_name *builder_name(struct ad_builder *builder, struct span spelling)
{
    struct ad_name *name = name_intern(builder->store, spelling);

    vec_push(&builder->held, name);
    return name;
}

/* Where the name last stands. NO_POSITION if nowhere, or if finding out would take long. */
static uint32_t known_position(const struct ad_builder *builder, struct ad_key key)
{
    uint32_t position;

    if (builder->like == NULL || builder->names.count - builder->aligned > SHORT_TAIL)
        return NO_POSITION;
    for (size_t i = builder->names.count; i-- > builder->aligned;) {
        if (builder->names.items[i]->key.text == key.text)
            return (uint32_t)i;
    }
    position = layout_find(builder->like->layout, key);
    return position < builder->aligned ? position : NO_POSITION;
}

void builder_put(struct ad_builder *builder, const char *name, ad_cell cell)
{
    struct ad_name *interned = builder_name(builder, span_of(name));
    uint32_t position = known_position(builder, interned->key);

    if (position == NO_POSITION) {
        builder_append(builder, interned, cell);
        return;
    }
    cell_release(builder->cells.items[position]);
    builder->cells.items[position] = cell;
}

ad_cell cell_from_expr(const struct expr *expr)
{
    ad_cell cell = expr->root.kind == TERM_LITERAL ? cell_of(expr->root.literal) : 0;

    if (cell == 0)
        return (ad_cell)expr;
    expr_release(expr);
    return cell;
}

void ad_set_value(struct ad_builder *builder, const char *name, struct value value)
{
    ad_cell cell = cell_of(value);

    if (cell == 0) {
        const struct expr *expr;

        buf_truncate(&builder->scratch, 0);
        value_print_exact(&builder->scratch, value);
        expr =
            expr_parse(builder->store, (struct span){ builder->scratch.data, builder->scratch.len },
                       SYNTAX_NEW, NULL);
        cell = expr != NULL ? cell_from_expr(expr) : cell_of(value_error()); /* past a limit */
    }
    builder_put(builder, name, cell);
}

void ad_set_int(struct ad_builder *builder, const char *name, int64_t integer)
{
    ad_set_value(builder, name, value_int(integer));
}

void ad_set_real(struct ad_builder *builder, const char *name, double real)
{
    ad_set_value(builder, name, value_real(real));
}

void ad_set_bool(struct ad_builder *builder, const char *name, bool truth)
{
    ad_set_value(builder, name, value_bool(truth));
}

void ad_set_string(struct ad_builder *builder, const char *name, const char *text)
{
    ad_set_value(builder, name, value_string(text));
}

void ad_set_expr(struct ad_builder *builder, const char *name, const struct expr *expr)
{
    builder_put(builder, name, cell_from_expr(expr_keep(expr)));
}

void ad_set_attr(struct ad_builder *builder, const char *name, const struct ad_attr *attr)
{
    if (attr->expr != NULL)
        ad_set_expr(builder, name, attr->expr);
    else
        ad_set_value(builder, name, attr->constant);
}

void ad_set_all(struct ad_builder *builder, const struct ad *from)
{
    struct ad_cursor cursor = { .ad = from };
    struct ad_attr attr;

    while (ad_next(&cursor, &attr))
        ad_set_attr(builder, attr.name->spelling, &attr);
}

/* Removes each attribute whose cell has been set to 0. */
static void close_gaps(struct ad_builder *builder)
{
    size_t count = builder->names.count;

    builder->names.count = builder->cells.count = builder->aligned = 0;
    for (size_t i = 0; i < count; i++) {
        if (builder->cells.items[i] != 0)
            builder_append(builder, builder->names.items[i], builder->cells.items[i]);
    }
}

void ad_unset(struct ad_builder *builder, const char *name)
{
    struct ad_key key = ad_key(name);

    for (size_t i = 0; i < builder->names.count; i++) {
        if (ad_key_equals(builder->names.items[i]->key, key)) {
            cell_release(builder->cells.items[i]);
            builder->cells.items[i] = 0;
        }
    }
    close_gaps(builder);
}

static bool points_to_same_name(const void *item, const void *key)
{
    return (*(struct ad_name *const *)item)->first == ((const struct ad_name *)key)->first;
}

/* Gives each name its first place and its last value. Names past what a layout holds are lost. */
static void merge_repeats(struct ad_builder *builder)
{
    struct hashset seen = { 0 };

    for (size_t i = 0; i < builder->names.count; i++) {
        struct ad_name **name = &builder->names.items[i];
        struct ad_name **first = hashset_find(&seen, (*name)->key.hash, points_to_same_name, *name);
        size_t place = first != NULL ? (size_t)(first - builder->names.items) : i;

        if (first == NULL && seen.count < LAYOUT_NAMES_MAX) {
            hashset_add(&seen, (*name)->key.hash, name);
            continue;
        }
        cell_release(builder->cells.items[place]);
        builder->cells.items[place] = builder->cells.items[i];
        builder->cells.items[i] = 0;
    }
    hashset_free(&seen);
    close_gaps(builder);
}

static struct layout *layout_of(struct ad_builder *builder)
{
    struct layout *layout = builder->like != NULL ? builder->like->layout : NULL;

    if (layout != NULL && builder->aligned == builder->names.count &&
        builder->aligned == layout->count) {
        layout->references++;
        return layout;
    }
    while ((layout = layout_intern(builder->store, builder->names.items, builder->names.count)) ==
           NULL)
        merge_repeats(builder);
    return layout;
}

const struct ad *ad_extract(struct ad_builder *builder, bool (*picks)(const struct ad_name *name))
{
    struct layout *layout = layout_of(builder);
    struct ad_builder *picked = NULL;

    for (size_t i = 0; layout->picks_none != picks && i < builder->names.count; i++) {
        if (!picks(builder->names.items[i]))
            continue;
        if (picked == NULL)
            picked = ad_begin(builder->store);
        builder_put(picked, builder->names.items[i]->spelling, builder->cells.items[i]);
        builder->cells.items[i] = 0;
    }
    if (picked == NULL)
        layout->picks_none = picks;
    layout_release(layout);
    if (picked == NULL)
        return NULL;
    close_gaps(builder);
    return ad_finish(picked);
}

const struct ad *ad_finish(struct ad_builder *builder)
{
    struct layout *layout = layout_of(builder);
    struct ad *ad = xmalloc(sizeof(*ad) + layout->count * sizeof(ad_cell));

    ad->layout = layout;
    ad->parent = builder->parent;
    ad->serial = ++builder->store->last_serial;
    ad->references = 1;
    memcpy(ad->cells, builder->cells.items, layout->count * sizeof(ad_cell));
    builder->store->ad_count++;

    builder->parent = NULL; /* the ad has taken over these references */
    builder->cells.count = 0;
    ad_abandon(builder);
    return ad;
}
