#include "collector/projection.h"

#include "base/map.h"

struct projection {
    struct map asked;
    struct map reached;       /* from the last ad's expressions */
    VEC(struct ad_key) keys;  /* those asked for, then those reached */
    struct ad_picker *picker; /* of those asked for */
    struct ad_selection selection;
};

struct projection *projection_create(const char *names)
{
    struct projection *projection = xcalloc(1, sizeof(*projection));
    strvec words = text_split(names != NULL ? names : "", LIST_SEPARATORS);

    projection->asked.ignore_case = true;
    projection->reached.ignore_case = true;
    vec_foreach (word, &words)
        map_entry(&projection->asked, *word);
    map_foreach (entry, &projection->asked)
        vec_push(&projection->keys, ad_key(entry->key));
    projection->picker = ad_picker_create(projection->keys.items, projection->keys.count);
    projection->selection.picker = projection->picker;
    projection->selection.picked_count = projection->keys.count;
    strvec_free(&words);
    return projection;
}

void projection_destroy(struct projection *projection)
{
    if (projection == NULL)
        return;
    map_free(&projection->asked, NULL);
    map_free(&projection->reached, NULL);
    vec_free(&projection->keys);
    ad_picker_destroy(projection->picker);
    free(projection);
}

static void reach(void *context, enum term_side side, const struct ad_name *name)
{
    struct projection *projection = context;

    if (side == SIDE_TARGET || map_has(&projection->asked, name->key.text) ||
        map_has(&projection->reached, name->key.text))
        return;
    map_entry(&projection->reached, name->key.text);
    vec_push(&projection->keys, name->key);
}

static void follow_references(struct projection *projection, const struct ad *ad)
{
    struct ad_attr attr;

    for (size_t i = 0; i < projection->keys.count; i++) {
        if (ad_find(ad, projection->keys.items[i], &attr) && !attr.is_constant)
            term_reads(expr_term(attr.expr), reach, projection);
    }
}

void projection_prefetch(struct projection *projection, const struct ad *sooner,
                         const struct ad *later)
{
    ad_picker_prefetch(projection->picker, later);
    ad_picker_prefetch_expressions(projection->picker, sooner);
}

const struct ad_selection *projection_select(struct projection *projection, const struct ad *ad)
{
    if (map_count(&projection->asked) == 0)
        return NULL;
    if (map_count(&projection->reached) > 0)
        map_free(&projection->reached, NULL);
    projection->keys.count = map_count(&projection->asked);
    ad_pick(projection->picker, ad);
    if (!ad_picked_are_constant(projection->picker))
        follow_references(projection, ad);
    projection->selection.only = projection->keys.items;
    projection->selection.only_count = projection->keys.count;
    return &projection->selection;
}
