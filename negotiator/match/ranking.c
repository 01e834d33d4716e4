#include "negotiator/match/ranking.h"

#include <math.h>

enum {
    RANKINGS_MIN = 8, /* for each `end`, in a slot class of any size */
    RANKINGS_MAX = 64,
    RANKED_SLOTS_MAX = 400000,
    CYCLES_UNTIL_DISUSED = 20,
};

struct ranker {
    struct search_cache *cache;
    struct slot_class *slot_class;
    struct incumbent *incumbent;
    bool needs_cores;
};

static uint32_t key_for(const struct ranker *ranker, enum rank end)
{
    struct search_cache *cache = ranker->cache;
    const struct incumbent *incumbent = ranker->incumbent;
    wordvec *words = &cache->words;

    words->count = 0;
    vec_push(words, end);
    vec_push(words, ranker->needs_cores);
    vec_push(words, examiner_job_class(&cache->examiner, cache->rank_classifiers[end]));
    for (size_t i = 0; incumbent != NULL && end > RANK_PRE_JOB && i < incumbent->count; i++) {
        size_t place = name_set_find(&cache->rank_slot_names, incumbent->bindings[i].key);

        if (place < cache->rank_slot_names.keys.count) {
            vec_push(words, place);
            words_add_value(words, incumbent->bindings[i].value);
        }
    }
    return search_cache_number(cache, &cache->ranking_keys, words->items, words->count, 0);
}

static void start_over(struct search_cache *cache, struct ranking *ranking)
{
    cache->bytes -= ordering_bytes(&ranking->ordering);
    ordering_free(&ranking->ordering);
    ranking->serial = ++cache->ranking_count;
    ranking->reads = 0;
    ranking->stamp = 0;
}

static bool has_lapsed(const struct ranking *ranking, uint64_t cycle)
{
    return ranking->cycle == 0 || (ranking->reads & READS_UNREPEATABLE) != 0 ||
           (ranking->reads != 0 && ranking->cycle != cycle);
}

/* NULL if there is none, and no room for another. */
static struct ranking *find_or_add(const struct ranker *ranker, enum rank end)
{
    struct slot_class *slot_class = ranker->slot_class;
    uint64_t cycle = ranker->cache->index->cycle;
    uint32_t key = key_for(ranker, end);
    struct ranking *spare = NULL;
    size_t rivals = 0;

    vec_foreach (ranking, &slot_class->rankings) {
        if (has_lapsed(ranking, cycle) ||
            (ranking->key != key && ranking->cycle + CYCLES_UNTIL_DISUSED < cycle))
            spare = ranking;
        else if (ranking->key == key)
            return ranking;
        else
            rivals += ranking->end == end;
    }
    if (rivals >= RANKINGS_MAX ||
        (rivals >= RANKINGS_MIN && rivals * slot_class->size >= RANKED_SLOTS_MAX))
        return NULL;
    if (spare == NULL) {
        vec_push(&slot_class->rankings, (struct ranking){ 0 });
        spare = &vec_last(&slot_class->rankings);
    }
    start_over(ranker->cache, spare);
    spare->key = key;
    spare->end = end;
    return spare;
}

/* INFINITY where only evaluation can tell. */
static double amount_offered(const struct slot_record *record, size_t resource)
{
    double amount = INFINITY;
    struct ad_attr attr;

    if (record_is_carvable(record))
        return record_free(record)->of[resource];
    if (ad_find(record->slot.ad, record->resources->items[resource].name, &attr) &&
        attr.is_constant)
        value_to_amount(attr.constant, &amount);
    return amount;
}

static void insert(const struct ranker *ranker, struct ranking *ranking, uint32_t number)
{
    const struct match_index *index = ranker->cache->index;
    const struct ad_view *job = &ranker->cache->examiner.job;
    const struct class_member *member = &ranker->slot_class->members.items[number];
    const struct slot_record *record = record_of(index, member->slot);
    bool is_carvable = record_is_carvable(record);
    struct ordered_slot slot = { .slot = member->slot, .stamp = member->stamp };
    struct ad_view view = record_view(record);

    for (size_t i = 0; i < STANDARD_RESOURCES; i++)
        slot.room.of[i] = (float)amount_offered(record, i);
    if (ranker->needs_cores && amount_offered(record, RESOURCE_CPUS) == 0)
        return;
    slot.room.of[ROOM_LIGHTNESS] = is_carvable ? 0 : (float)-record->slot.weight;
    if (ranker->incumbent != NULL) {
        view = incumbent_view(index, ranker->incumbent, record);
        slot.score = score_eviction(index, record, &view, job, ranking->end);
    } else {
        slot.score = score_match(index, record, &view, job, ranking->end);
    }
    slot.room.of[ROOM_BY_SLOT_RANK] =
        ranking->end < RANK_COUNT ? 1 : (float)slot.score.ranks[RANK_BY_SLOT_RANK];
    ordering_insert(&ranking->ordering, number, &slot);
}

/* The ranks read something new, so jobs that shared a ranking may differ after all. */
static void widen(const struct ranker *ranker, struct ranking *current, struct read_trace *trace)
{
    struct search_cache *cache = ranker->cache;
    struct classifier **classifier = &cache->rank_classifiers[current->end];

    *classifier = classifier_widen(&cache->examiner.classifiers, *classifier, &trace->new_of_job);
    name_set_add_all(&cache->rank_slot_names, &trace->new_of_slot);
    name_set_free(&trace->new_of_slot);
    vec_foreach (slot_class, &cache->slot_classes) {
        vec_foreach (ranking, &(*slot_class)->rankings) {
            if (ranking != current && ranking->end == current->end)
                ranking->cycle = 0;
        }
    }
    current->key = key_for(ranker, current->end);
    current->serial = ++cache->ranking_count;
}

static void take_in_changes(const struct ranker *ranker, struct ranking *ranking)
{
    struct search_cache *cache = ranker->cache;
    const struct slot_class *slot_class = ranker->slot_class;
    const struct class_member *members = slot_class->members.items;
    struct read_trace trace = {
        .job = &cache->examiner.job,
        .known_of_job = &cache->rank_classifiers[ranking->end]->names,
        .known_of_slot = ranker->incumbent != NULL ? &cache->rank_slot_names : NULL,
    };

    /* All must go before any comes back, since the names of those that changed may be gone. */
    for (uint32_t at = slot_class->newest; members[at].stamp > ranking->stamp;
         at = members[at].older)
        ordering_remove(&ranking->ordering, at);
    cache->bytes -= ordering_bytes(&ranking->ordering);
    trace_start(&trace, cache->index->ev);
    for (uint32_t at = slot_class->newest; members[at].stamp > ranking->stamp;
         at = members[at].older) {
        if (members[at].slot != NO_SLOT)
            insert(ranker, ranking, at);
    }
    ranking->reads |= trace_stop(cache->index->ev);
    ranking->stamp = slot_class->stamp;
    cache->bytes += ordering_bytes(&ranking->ordering);
    if (trace.new_of_job.keys.count > 0 || trace.new_of_slot.keys.count > 0)
        widen(ranker, ranking, &trace);
}

const struct ranking *ranking_for(struct search_cache *cache, struct slot_class *slot_class,
                                  struct incumbent *incumbent, bool needs_cores)
{
    const struct ranker ranker = { cache, slot_class, incumbent, needs_cores };
    struct ranking *ranking = find_or_add(&ranker, RANK_COUNT);

    if (ranking == NULL)
        ranking = find_or_add(&ranker, RANK_JOB);
    if (ranking == NULL)
        ranking = find_or_add(&ranker, RANK_PRE_JOB); /* which is the same for every job */
    ranking->cycle = cache->index->cycle;
    if (ranking->stamp != slot_class->stamp)
        take_in_changes(&ranker, ranking);
    return ranking;
}
