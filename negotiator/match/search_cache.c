#include "negotiator/match/search_cache.h"

#include <sys/param.h>

#include "pool/attr_names.h"

enum {
    BYTES_ALLOWED = 64 << 20,
    BYTES_ALLOWED_PER_SLOT = 2048,
    FULL_FOR_S = 60,                         /* the jobs that filled it with names may have gone */
    EVALUATIONS_WORTH_A_COMPLAINT = 1000000, /* some tenths of a second */
    JOB_CLASSES_WORTH_A_COMPLAINT = 10000,
};

static void search_cache_init(struct search_cache *cache, struct match_index *index)
{
    *cache = (struct search_cache){ .index = index, .begun_at = index->followed_at };
    examiner_init(&cache->examiner, index);
    cache->diagnoser.examiner = &cache->examiner;
    for (size_t end = 0; end < ARRAY_SIZE(cache->rank_classifiers); end++)
        cache->rank_classifiers[end] =
            classifiers_blind(&cache->examiner.clause_cache.job_classifiers);
    cache->prospect_classifier = cache->rank_classifiers[0];
    if (index->preempts_by_priority)
        clauses_of_term(&cache->preemption_clauses,
                        expr_term(index->rules->preemption_requirements));
}

static void search_cache_free(struct search_cache *cache)
{
    examiner_free(&cache->examiner);
    vec_free(&cache->words);
    vec_free(&cache->places);
    vec_free(&cache->changed);
    numbering_free(&cache->slot_class_numbers);
    vec_foreach (slot_class, &cache->slot_classes) {
        slot_class_free(*slot_class);
        free(*slot_class);
    }
    vec_free(&cache->slot_classes);
    vec_free(&cache->idle_classes);
    vec_free(&cache->busy_classes);
    name_set_free(&cache->rank_slot_names);
    numbering_free(&cache->ranking_keys);
    numbering_free(&cache->bookmark_numbers);
    vec_foreach (bookmark, &cache->bookmarks)
        free((char *)bookmark->at.name);
    vec_free(&cache->bookmarks);
    vec_free(&cache->refusers);
    vec_free(&cache->members_to_rank);
    vec_free(&cache->slots_to_rank);
    vec_free(&cache->scored_by_key);
    name_set_free(&cache->pre_job_rank_names);
    name_set_free(&cache->rank_names);
    cycle_notes_free(&cache->notes);
    vec_free(&cache->preemption_clauses);
    name_set_free(&cache->prospect_slot_names);
    diagnoser_free(&cache->diagnoser);
    diagnosis_threads_free(&cache->threads);
    vec_free(&cache->memos.profiled);
}

struct search_cache *search_cache_create(struct match_index *index)
{
    struct search_cache *cache = xmalloc(sizeof(*cache));

    search_cache_init(cache, index);
    return cache;
}

void search_cache_destroy(struct search_cache *cache)
{
    search_cache_free(cache);
    free(cache);
}

uint32_t search_cache_number(struct search_cache *cache, struct numbering *numbering,
                             const uint64_t *words, size_t count, size_t item_size)
{
    size_t known = numbering->runs.count;
    uint32_t number = number_of(numbering, words, count);

    if (number == known)
        cache->bytes += numbering_cost(count) + item_size;
    return number;
}

void search_cache_note_change(struct search_cache *cache, slot_id slot)
{
    vec_reserve(&cache->places, cache->index->records.count);
    cache->memos.log[++cache->changes % CHANGES_LOGGED] = slot;
    if (!cache->places.items[slot].has_changed)
        vec_push(&cache->changed, slot);
    cache->places.items[slot].has_changed = true;
    cache->places.items[slot].changed_at = cache->changes;
}

static struct slot_class *slot_class_for(struct search_cache *cache,
                                         const struct slot_record *record)
{
    wordvec *words = &cache->words;
    uint32_t number;

    words->count = 0;
    vec_push(words, record->slot.protocol);
    vec_push(words, (uintptr_t)cache->examiner.slots.items[record->slot.id].consumption);
    vec_push(words, record->weighs_its_cores);
    vec_push(words, record->may_yield_by_rank);
    vec_push(words, record->is_only_merged);
    words_add_text(words, record->slot.incumbent);
    words_add_text(words, record->slot.holder != record->slot.incumbent ? record->slot.holder : "");
    number = search_cache_number(cache, &cache->slot_class_numbers, words->items, words->count,
                                 sizeof(struct slot_class));
    if (number == cache->slot_classes.count) {
        struct slot_class *slot_class = xcalloc(1, sizeof(*slot_class));
        slot_classvec *siblings = record->is_idle ? &cache->idle_classes : &cache->busy_classes;

        slot_class->number = (uint32_t)siblings->count;
        vec_push(siblings, slot_class);
        vec_push(&cache->slot_classes, slot_class);
    }
    return cache->slot_classes.items[number];
}

void search_cache_shelve(struct search_cache *cache, slot_id slot)
{
    struct place *place = &cache->places.items[slot];

    if (place->member != NO_MEMBER)
        slot_class_leave(place->slot_class, place->member);
    place->member = NO_MEMBER;
}

static void take_in(struct search_cache *cache, slot_id slot)
{
    const struct slot_record *record = record_of(cache->index, slot);
    struct place *place = &cache->places.items[slot];
    bool has_new_ad = examiner_update(&cache->examiner, slot);
    bool can_be_taken = (record->is_idle || record->is_evictable) && !record_is_gone(record);

    place->has_changed = false;
    if (has_new_ad || !can_be_taken)
        search_cache_shelve(cache, slot);
    if (place->member != NO_MEMBER) {
        slot_class_touch(place->slot_class, place->member);
    } else if (can_be_taken) {
        place->slot_class = slot_class_for(cache, record);
        place->member = slot_class_join(place->slot_class, &record->slot);
    }
}

static void start_afresh(struct search_cache *cache)
{
    struct match_index *index = cache->index;
    struct search_cost cost = cache->cost;

    search_cache_free(cache);
    search_cache_init(cache, index);
    cache->cost = cost;
    vec_foreach (record, &index->records) {
        if (record->slot.ad != NULL && record_can_match(record))
            search_cache_note_change(cache, record->slot.id);
    }
}

void search_cache_take_in_changes(struct search_cache *cache)
{
    for (size_t at = 0; at < cache->changed.count; at++) {
        records_prefetch(cache->index, &cache->changed, at, NULL);
        take_in(cache, cache->changed.items[at]);
    }
    cache->changed.count = 0;
}

static size_t bytes_allowed(const struct search_cache *cache)
{
    return BYTES_ALLOWED + BYTES_ALLOWED_PER_SLOT * cache->index->records.count;
}

struct autocluster_notes *search_cache_notes(struct search_cache *cache)
{
    const uint64_t key[] = {
        examiner_autocluster(&cache->examiner),
        examiner_job_class(&cache->examiner, cache->rank_classifiers[RANK_JOB]),
        examiner_job_class(&cache->examiner, cache->rank_classifiers[RANK_COUNT])
    };

    return cycle_notes_for(&cache->notes, key, ARRAY_SIZE(key), bytes_allowed(cache));
}

/* Handles have 32-bit versions, which must not come round again. */
bool search_cache_is_outgrown(const struct search_cache *cache, const struct diagnoser *diagnoser,
                              size_t bytes)
{
    return bytes + diagnoser_bytes(diagnoser) + examiner_bytes(diagnoser->examiner) >
               bytes_allowed(cache) ||
           diagnoser->examiner->clause_cache.job_handle.version > INT32_MAX;
}

void search_cache_prepare(struct search_cache *cache, const struct ad_view *job)
{
    if (search_cache_is_outgrown(cache, &cache->diagnoser, cache->bytes) ||
        cache->changes > INT32_MAX ||
        (cache->examiner.clause_cache.is_full &&
         cache->index->followed_at >= cache->begun_at + FULL_FOR_S))
        start_afresh(cache);
    search_cache_take_in_changes(cache);
    if (examiner_has_filter(&cache->examiner) && !cache->examiner.has_filled_filter)
        examiner_fill_filter(&cache->examiner, bytes_allowed(cache) / 4);
    examiner_set_job(&cache->examiner, job);
}

void match_index_add_attributes_read(const struct match_index *index, struct name_set *names)
{
    const struct search_cache *cache = index->cache;

    name_set_add_all(names, &cache->examiner.clause_cache.autoclusters->names);
    for (size_t end = 0; end < ARRAY_SIZE(cache->rank_classifiers); end++)
        name_set_add_all(names, &cache->rank_classifiers[end]->names);
}

static const char *telling_attribute(const struct classifier *classifier)
{
    static const char *const unique_to_a_job[] = { ATTR_GLOBAL_JOB_ID, ATTR_PROC_ID };

    for (size_t i = 0; i < ARRAY_SIZE(unique_to_a_job); i++) {
        if (name_set_has(&classifier->names, ad_key(unique_to_a_job[i])))
            return unique_to_a_job[i];
    }
    return NULL;
}

static void complain_of_ranks(const struct search_cache *cache, struct buf *out)
{
    buf_printf(out,
               "%zu slots were ranked one by one, as jobs rank them in too many ways; ranks read "
               "the job's",
               cache->cost.scored);
    vec_foreach (key, &cache->rank_classifiers[RANK_COUNT]->names.keys)
        buf_printf(out, " %s", key->text);
}

static void complain(struct search_cache *cache, struct buf *out)
{
    const struct clause_cache *clause_cache = &cache->examiner.clause_cache;
    const char *attribute = telling_attribute(clause_cache->autoclusters);
    const struct costly_clause evaluated = clause_cache_worst(clause_cache, COST_EVALUATIONS);
    const struct costly_clause divisive = clause_cache_worst(clause_cache, COST_NEW_JOB_CLASSES);
    const struct search_cost *cost = &cache->cost;
    size_t most = MAX(MAX(cost->victims, cost->scored),
                      MAX(evaluated.count, (size_t)EVALUATIONS_WORTH_A_COMPLAINT));

    if (evaluated.count == most)
        buf_printf(out, "%.300s was evaluated %zu times, as it tells too many jobs and slots apart",
                   evaluated.clause, evaluated.count);
    else if (cost->scored == most)
        complain_of_ranks(cache, out);
    else if (cost->victims == most)
        buf_printf(out, "ALLOW_PSLOT_PREEMPTION had %zu dynamic slots weighed as victims", most);
    else if (attribute != NULL)
        buf_printf(out, "matching reads the job's %s, so no two jobs are alike", attribute);
    else if (divisive.count >= JOB_CLASSES_WORTH_A_COMPLAINT)
        buf_printf(out, "%.300s told %zu new kinds of job apart, so few jobs are alike",
                   divisive.clause, divisive.count);
}

void search_cache_end_cycle(struct search_cache *cache, struct buf *complaint)
{
    complain(cache, complaint);
    cache->cost = (struct search_cost){ 0 };
    cycle_notes_free(&cache->notes);
}
