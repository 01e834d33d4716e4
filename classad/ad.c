#include "classad/ad.h"

#include "classad/evaluator.h"
#include "classad/representation.h"

const struct ad *ad_keep(const struct ad *ad)
{
    if (ad != NULL)
        ((struct ad *)ad)->references++;
    return ad;
}

void ad_release(const struct ad *ad)
{
    struct ad *owned = (struct ad *)ad;

    while (owned != NULL && --owned->references == 0) {
        struct ad *parent = (struct ad *)owned->parent;

        for (size_t i = 0, count = owned->layout->count; i < count; i++)
            cell_release(owned->cells[i]);
        owned->layout->store->ad_count--;
        layout_release(owned->layout);
        free(owned);
        owned = parent;
    }
}

struct ad_store *ad_store_of(const struct ad *ad)
{
    return ad->layout->store;
}

uint64_t ad_serial(const struct ad *ad)
{
    return ad->serial;
}

const struct ad *ad_parent(const struct ad *ad)
{
    return ad->parent;
}

static void describe(const struct ad *ad, size_t position, struct ad_attr *attr)
{
    cell_describe(ad->cells[position], ad->layout->names[position], attr);
}

bool ad_find(const struct ad *ad, struct ad_key key, struct ad_attr *attr)
{
    for (; ad != NULL; ad = ad->parent) {
        uint32_t position = layout_find(ad->layout, key);

        if (position != NO_POSITION) {
            describe(ad, position, attr);
            return true;
        }
    }
    return false;
}

bool ad_has(const struct ad *ad, const char *name)
{
    return ad_cell_of(ad, ad_key(name)) != 0;
}

uint64_t ad_fingerprint(const struct ad *ad, struct ad_key key)
{
    return cell_fingerprint(ad_cell_of(ad, key));
}

/* Whether an ad from `ad` up to, but not including, `ancestor` has the name. */
static bool is_overridden(const struct ad *ad, const struct ad *ancestor, struct ad_key key)
{
    for (; ad != ancestor; ad = ad->parent) {
        if (layout_find(ad->layout, key) != NO_POSITION)
            return true;
    }
    return false;
}

/* Positions count through the oldest ancestor's cells first. */
static const struct ad *holder_of(const struct ad *ad, bool own_only, size_t *position)
{
    const struct ad *holder =
        ad->parent != NULL && !own_only ? holder_of(ad->parent, false, position) : NULL;

    if (holder != NULL)
        return holder;
    if (*position < ad->layout->count)
        return ad;
    *position -= ad->layout->count;
    return NULL;
}

bool ad_next(struct ad_cursor *cursor, struct ad_attr *attr)
{
    while (cursor->ad != NULL) {
        size_t position = cursor->position;
        const struct ad *holder = holder_of(cursor->ad, cursor->own_only, &position);

        if (holder == NULL)
            break;
        cursor->position++;
        if (!is_overridden(cursor->ad, holder, holder->layout->names[position]->key)) {
            describe(holder, position, attr);
            return true;
        }
    }
    return false;
}

size_t ad_count(const struct ad *ad)
{
    struct ad_cursor cursor = { .ad = ad };
    struct ad_attr attr;
    size_t count = 0;

    if (ad->parent == NULL)
        return ad->layout->count;
    while (ad_next(&cursor, &attr))
        count++;
    return count;
}

bool ad_equals(const struct ad *a, const struct ad *b)
{
    struct ad_cursor cursor = { .ad = a };
    struct ad_attr attr;

    if (a->layout == b->layout && a->parent == b->parent)
        return memcmp(a->cells, b->cells, a->layout->count * sizeof(ad_cell)) == 0;
    while (ad_next(&cursor, &attr)) {
        if (ad_cell_of(a, attr.name->key) != ad_cell_of(b, attr.name->key))
            return false;
    }
    return ad_count(a) == ad_count(b);
}

const char *ad_string(const struct ad *ad, const char *name)
{
    struct ad_attr attr;

    if (!ad_find(ad, ad_key(name), &attr) || attr.constant.type != VALUE_STRING)
        return NULL;
    return attr.constant.string;
}

/* Anything but a number in the result points to memory that is gone. */
static struct value number_of(const struct ad *ad, const char *name)
{
    struct ad_key key = ad_key(name);
    ad_cell cell = ad_cell_of(ad, key);
    struct evaluator ev;
    struct value value;

    if (cell_expr(cell) == NULL)
        return cell != 0 ? cell_value(cell) : value_undefined();
    ev = (struct evaluator){ .steps_withheld = EVAL_STEPS_MAX - AD_NUMBER_STEPS_MAX };
    value = eval_key(&ev, key, &(struct ad_view){ .ad = ad }, NULL);
    evaluator_clear(&ev);
    return value;
}

int64_t ad_int(const struct ad *ad, const char *name, int64_t otherwise)
{
    value_to_int(number_of(ad, name), &otherwise);
    return otherwise;
}

double ad_real(const struct ad *ad, const char *name, double otherwise)
{
    value_to_real(number_of(ad, name), &otherwise);
    return otherwise;
}

bool ad_bool(const struct ad *ad, const char *name, bool otherwise)
{
    value_to_bool(number_of(ad, name), &otherwise);
    return otherwise;
}

const char *ad_text(const struct ad *ad, const char *name)
{
    const char *text = ad != NULL ? ad_string(ad, name) : NULL;

    return text != NULL ? text : "";
}
