#include "negotiator/match/classifier.h"

#include "classad/print.h"

static void classifier_destroy(void *item)
{
    struct classifier *classifier = item;

    name_set_free(&classifier->names);
    numbering_free(&classifier->classes);
    free(classifier);
}

void classifiers_free(struct classifiers *classifiers)
{
    map_free(&classifiers->by_names, classifier_destroy);
    name_set_free(&classifiers->bound);
    vec_foreach (table, &classifiers->tables) {
        vec_free(*table);
        free(*table);
    }
    vec_free(&classifiers->tables);
    vec_free(&classifiers->words);
}

void classifiers_note_bound(struct classifiers *classifiers, struct ad_key key)
{
    if (!name_set_add(&classifiers->bound, key))
        return;
    map_foreach (entry, &classifiers->by_names) {
        struct classifier *classifier = entry->value;

        classifier->reads_bound |= name_set_has(&classifier->names, key);
    }
}

static int compare_keys(const void *a, const void *b)
{
    return strcasecmp(((const struct ad_key *)a)->text, ((const struct ad_key *)b)->text);
}

static struct map_entry *entry_for(struct classifiers *classifiers, const struct name_set *sorted)
{
    struct buf title = { 0 };
    struct map_entry *entry;

    vec_foreach (key, &sorted->keys)
        buf_printf(&title, "%u:%s", key->len, key->text);
    classifiers->by_names.ignore_case = true;
    entry = map_entry(&classifiers->by_names, buf_text(&title));
    buf_free(&title);
    return entry;
}

static struct classifier *classifier_of(struct classifiers *classifiers,
                                        const struct name_set *sorted)
{
    struct map_entry *entry = entry_for(classifiers, sorted);
    struct classifier *classifier;

    if (entry->value != NULL)
        return entry->value;
    classifier = entry->value = xcalloc(1, sizeof(*classifier));
    classifier->owner = classifiers;
    classifier->id = (uint32_t)map_count(&classifiers->by_names);
    name_set_add_all(&classifier->names, sorted);
    vec_foreach (key, &sorted->keys)
        classifier->reads_bound |= name_set_has(&classifiers->bound, *key);
    classifiers->bytes += sizeof(*classifier) + sorted->keys.count * sizeof(struct ad_key);
    return classifier;
}

struct classifier *classifiers_blind(struct classifiers *classifiers)
{
    return classifier_of(classifiers, &(struct name_set){ 0 });
}

struct classifier *classifier_widen(struct classifier *classifier, struct name_set *more)
{
    if (more->keys.count == 0)
        return classifier;
    name_set_add_all(more, &classifier->names);
    vec_sort(&more->keys, compare_keys);
    classifier = classifier_of(classifier->owner, more);
    name_set_free(more);
    return classifier;
}

static void words_add_term(wordvec *words, const struct term *term)
{
    struct buf text = { 0 };

    term_print(&text, term, SYNTAX_NEW);
    words_add_text(words, buf_text(&text));
    buf_free(&text);
}

void words_add_value(wordvec *words, struct value value)
{
    vec_push(words, value.type);
    if (value.type == VALUE_STRING)
        words_add_text(words, value.string);
    else if (value.type == VALUE_LIST)
        words_add_term(words, value.bound_list);
    else
        vec_push(words, (uint64_t)value.integer);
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

uint32_t classifier_class(struct classifier *classifier, const struct ad_view *view)
{
    struct classifiers *classifiers = classifier->owner;
    size_t known = classifier->classes.runs.count;
    uint32_t class;

    if (classifier->names.keys.count == 0)
        return 0;
    classifiers->words.count = 0;
    vec_foreach (key, &classifier->names.keys)
        add_attribute(&classifiers->words, view, *key);
    class = number_of(&classifier->classes, classifiers->words.items, classifiers->words.count);
    if (class == known)
        classifiers->bytes += numbering_cost(classifiers->words.count);
    return class;
}

static void take_column(struct classifier *classifier)
{
    struct classifiers *classifiers = classifier->owner;

    classifier->column = classifiers->column_count++ % CLASSES_PER_LINE;
    if (classifier->column == 0)
        vec_push(&classifiers->tables, xcalloc(1, sizeof(class_table)));
    classifier->table = vec_last(&classifiers->tables);
}

static struct class_line *line_for(const struct classifier *classifier, struct class_handle *handle)
{
    class_table *table = classifier->table;
    struct class_line *line;

    if (handle->number == 0)
        handle->number = ++classifier->owner->handle_count;
    for (; table->count <= handle->number; classifier->owner->bytes += sizeof(*line))
        vec_push(table, (struct class_line){ 0 });
    line = &table->items[handle->number];
    if (line->version != handle->version + 1)
        *line = (struct class_line){ .version = handle->version + 1 };
    return line;
}

uint32_t classifier_cache_class(struct classifier *classifier, const struct ad_view *view,
                                struct class_handles handles)
{
    uint32_t class = classifier_class(classifier, view);

    if (classifier->table == NULL)
        take_column(classifier);
    line_for(classifier, classifier_handle(classifier, handles))->classes[classifier->column] =
        class + 1;
    return class;
}

static bool are_too_many(const struct name_set *known, const struct name_set *new)
{
    return new->keys.count > NAMES_OF_ONE_JOB_MAX ||
           (new->keys.count > 0 && known->keys.count + new->keys.count > NAMES_OF_ALL_JOBS_MAX);
}

static void note_read(void *context, const struct ad_view *view, struct ad_key key)
{
    struct read_trace *trace = context;
    bool is_job = view == trace->job;
    const struct name_set *known = is_job ? trace->known_of_job : trace->known_of_slot;
    struct name_set *new = is_job ? &trace->new_of_job : &trace->new_of_slot;

    trace->has_read_job |= is_job;
    trace->has_read_slot |= !is_job;
    if (known != NULL && !name_set_has(known, key) && name_set_add(new, key) &&
        are_too_many(known, new))
        trace_give_up(trace);
}

void trace_give_up(struct read_trace *trace)
{
    name_set_free(&trace->new_of_job);
    name_set_free(&trace->new_of_slot);
    trace->known_of_job = trace->known_of_slot = NULL;
    evaluator_add_reads(trace->ev, READS_UNKNOWN);
}

void trace_start(struct read_trace *trace, struct evaluator *ev)
{
    trace->ev = ev;
    evaluator_watch(ev, note_read, trace);
}

bool trace_add(struct read_trace *trace, struct read_trace *other)
{
    name_set_add_all(&trace->new_of_job, &other->new_of_job);
    name_set_add_all(&trace->new_of_slot, &other->new_of_slot);
    name_set_free(&other->new_of_job);
    name_set_free(&other->new_of_slot);
    return !are_too_many(trace->known_of_job, &trace->new_of_job) &&
           !are_too_many(trace->known_of_slot, &trace->new_of_slot);
}

unsigned trace_stop(struct evaluator *ev)
{
    unsigned reads = evaluator_reads(ev);

    evaluator_watch(ev, NULL, NULL);
    return reads;
}
