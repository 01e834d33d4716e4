#include "negotiator/market/lens.h"

#include "base/buf.h"

static void lens_destroy(void *item)
{
    struct lens *lens = item;

    name_set_free(&lens->names);
    numbering_free(&lens->classes);
    vec_free(&lens->seated);
    free(lens);
}

void lenses_free(struct lenses *lenses)
{
    map_free(&lenses->by_names, lens_destroy);
    vec_free(&lenses->words);
}

static int compare_keys(const void *a, const void *b)
{
    return strcasecmp(((const struct ad_key *)a)->text, ((const struct ad_key *)b)->text);
}

static struct map_entry *entry_for(struct lenses *lenses, const struct name_set *sorted)
{
    struct buf title = { 0 };
    struct map_entry *entry;

    vec_foreach (key, &sorted->keys)
        buf_printf(&title, "%u:%s", key->len, key->text);
    lenses->by_names.ignore_case = true;
    entry = map_entry(&lenses->by_names, buf_text(&title));
    buf_free(&title);
    return entry;
}

struct lens *lens_widen(struct lenses *lenses, struct lens *lens, struct name_set *more)
{
    struct map_entry *entry;

    if (lens != NULL && more->keys.count == 0)
        return lens;
    if (lens != NULL)
        name_set_add_all(more, &lens->names);
    vec_sort(&more->keys, compare_keys);
    entry = entry_for(lenses, more);
    if (entry->value == NULL) {
        lens = entry->value = xcalloc(1, sizeof(*lens));
        lens->id = (uint32_t)map_count(&lenses->by_names);
        name_set_add_all(&lens->names, more);
        lenses->bytes += sizeof(*lens) + more->keys.count * sizeof(struct ad_key);
    }
    name_set_free(more);
    return entry->value;
}

void words_add_value(wordvec *words, struct value value)
{
    vec_push(words, value.type);
    if (value.type == VALUE_STRING)
        words_add_text(words, value.string);
    else
        vec_push(words, (uint64_t)value.integer);
}

static const struct ad_binding *binding_for(const struct ad_view *view, struct ad_key key)
{
    for (size_t i = 0; i < view->count; i++) {
        if (ad_key_equals(view->bindings[i].key, key))
            return &view->bindings[i];
    }
    return NULL;
}

static void add_attribute(wordvec *words, const struct ad_view *view, struct ad_key key)
{
    const struct ad_binding *binding = binding_for(view, key);

    if (binding != NULL) {
        words_add_value(words, binding->value);
        return;
    }
    vec_push(words, UINT64_MAX); /* the type of no value */
    vec_push(words, ad_fingerprint(view->ad, key));
}

uint32_t lens_class(struct lenses *lenses, struct lens *lens, const struct ad_view *view)
{
    size_t known = lens->classes.runs.count;
    uint32_t class;

    if (lens->names.keys.count == 0)
        return 0;
    lenses->words.count = 0;
    vec_foreach (key, &lens->names.keys)
        add_attribute(&lenses->words, view, *key);
    class = number_of(&lens->classes, lenses->words.items, lenses->words.count);
    if (class == known)
        lenses->bytes += numbering_cost(lenses->words.count);
    return class;
}

uint32_t lens_seat(struct lenses *lenses, struct lens *lens, const struct ad_view *view,
                   struct seat *seat)
{
    uint32_t class = lens_class(lenses, lens, view);
    size_t capacity = lens->seated.capacity;

    if (seat->number == 0)
        seat->number = ++lenses->seat_count;
    vec_reserve(&lens->seated, seat->number + 1);
    lenses->bytes += (lens->seated.capacity - capacity) * sizeof(struct seated_class);
    lens->seated.items[seat->number] = (struct seated_class){ seat->version + 1, class };
    return class;
}

static void note_read(void *context, const struct ad_view *view, struct ad_key key)
{
    struct trace *trace = context;
    bool is_job = view == trace->job;
    const struct name_set *known = is_job ? trace->known_of_job : trace->known_of_slot;

    trace->has_read_job |= is_job;
    trace->has_read_slot |= !is_job;
    if (known != NULL && !name_set_has(known, key))
        name_set_add(is_job ? &trace->new_of_job : &trace->new_of_slot, key);
}

void trace_start(struct trace *trace, struct evaluator *ev)
{
    evaluator_watch(ev, note_read, trace);
}

unsigned trace_stop(struct evaluator *ev)
{
    unsigned reads = evaluator_reads(ev);

    evaluator_watch(ev, NULL, NULL);
    return reads;
}

struct binding_watch {
    const struct ad_view *view;
    bool looked_under;
};

static void note_unbound_read(void *context, const struct ad_view *view, struct ad_key key)
{
    struct binding_watch *watch = context;

    watch->looked_under |= view == watch->view && binding_for(view, key) == NULL;
}

bool fails_on_bindings_alone(struct evaluator *ev, const struct term *term,
                             const struct ad_view *my, const struct ad_view *target)
{
    struct binding_watch watch = { .view = my };
    bool is_true;

    evaluator_watch(ev, note_unbound_read, &watch);
    is_true = value_is_true(eval_term(ev, term, my, target));
    return (trace_stop(ev) & (READS_RANDOM | READS_UNKNOWN)) == 0 && !watch.looked_under &&
           !is_true;
}
