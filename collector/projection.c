#include "collector/projection.h"

#include "base/map.h"

/* Past either, choosing would cost more than it saves, and the whole ad is sent. */
enum {
    ASKED_NAMES_MAX = AD_ATTRIBUTES_MAX,
    FOLLOWED_BYTES_MAX = 512 << 10, /* of one ad's expressions */
};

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
    struct span rest = span_of(names != NULL ? names : ""), word;

    projection->asked.ignore_case = true;
    projection->reached.ignore_case = true;
    for (size_t count = 1; span_next_word(&rest, LIST_SEPARATORS, &word); count++) {
        char *name = span_dup(word);

        map_entry(&projection->asked, name);
        free(name);
        if (count > ASKED_NAMES_MAX) {
            map_free(&projection->asked, NULL);
            break;
        }
    }
    map_foreach (entry, &projection->asked)
        vec_push(&projection->keys, ad_key(entry->key));
    projection->picker = ad_picker_create(projection->keys.items, projection->keys.count);
    projection->selection.picker = projection->picker;
    projection->selection.picked_count = projection->keys.count;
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

static bool follow_references(struct projection *projection, const struct ad *ad)
{
    struct ad_attr attr;
    size_t bytes = 0;

    for (size_t i = 0; i < projection->keys.count; i++) {
        if (!ad_find(ad, projection->keys.items[i], &attr) || attr.is_constant)
            continue;
        if ((bytes += expr_source_len(attr.expr)) > FOLLOWED_BYTES_MAX)
            return false;
        term_reads(expr_term(attr.expr), reach, projection);
    }
    return true;
}

size_t projection_size(const struct projection *projection)
{
    return projection->keys.count;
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
    if (!ad_picked_are_constant(projection->picker) && !follow_references(projection, ad))
        return NULL;
    projection->selection.only = projection->keys.items;
    projection->selection.only_count = projection->keys.count;
    return &projection->selection;
}
