#include "negotiator/match/ranking.h"

#include <math.h>

#include "base/parallel.h"
#include "negotiator/match/merge.h"

enum {
    RANKINGS_MIN = 8, /* for each `end`, in a slot class of any size */
    RANKED_SLOTS_MAX = 80000,
    RANKINGS_MADE_AT_ONCE = 2,
    CYCLES_UNTIL_DISUSED = 20,
};

struct ranker {
    struct search_cache *cache;
    struct slot_class *slot_class;
    struct incumbent *incumbent;
    enum ranking_use use;
};

static uint32_t key_for(const struct ranker *ranker, enum rank end)
{
    struct search_cache *cache = ranker->cache;
    const struct incumbent *incumbent = ranker->incumbent;
    wordvec *words = &cache->words;

    words->count = 0;
    vec_push(words, end);
    vec_push(words, ranker->use);
    vec_push(words, examiner_job_class(&cache->examiner, cache->rank_classifiers[end]));
    for (size_t i = 0; incumbent != NULL && end > RANK_PRE_JOB && i < incumbent->count; i++) {
        size_t place = name_set_find(&cache->rank_slot_names, incumbent->bindings[i].key);

        if (place < cache->rank_slot_names.keys.count) {
            vec_push(words, place);
            words_add_value(words, incumbent->bindings[i].value);
        }
    }
    return search_cache_number(cache, &cache->ranking_keys, words->items, words->count,
                               sizeof(size_t));
}

/* If so, a job does fairly well without a ranking of its own. */
static bool has_shortlists(const struct ranker *ranker)
{
    return ranker->incumbent == NULL && ranker->use != RANKING_FOR_MERGES;
}

static size_t *scored_for(struct search_cache *cache, uint32_t key)
{
    vec_reserve(&cache->scored_by_key, (size_t)key + 1);
    return &cache->scored_by_key.items[key];
}

void ranking_note_scored(struct search_cache *cache, struct slot_class *slot_class,
                         enum ranking_use use, size_t count)
{
    const struct ranker ranker = { cache, slot_class, NULL, use };

    *scored_for(cache, key_for(&ranker, RANK_COUNT)) += count;
    *scored_for(cache, key_for(&ranker, RANK_JOB)) += count;
}

static void note_name(void *names, enum term_side side, const struct ad_name *name)
{
    (void)side;
    if (((struct name_set *)names)->keys.count < NAMES_PREFETCHED_MAX / 4)
        name_set_add(names, name->key);
}

static void note_names(struct name_set *names, const struct expr *rank)
{
    if (rank != NULL)
        term_reads(expr_term(rank), note_name, names);
}

static void note_rank_names(struct search_cache *cache)
{
    const struct match_rules *rules = cache->index->rules;
    struct ad_attr rank;

    note_names(&cache->pre_job_rank_names, rules->pre_job_rank);
    note_names(&cache->rank_names, rules->pre_job_rank);
    note_names(&cache->rank_names, rules->post_job_rank);
    if (ad_find(cache->examiner.job.ad, cache->index->keys[KEY_RANK], &rank))
        note_names(&cache->rank_names, rank.expr);
}

const struct name_set *ranking_names(const struct search_cache *cache, enum rank end)
{
    return end == RANK_PRE_JOB ? NULL
           : end == RANK_JOB   ? &cache->pre_job_rank_names
                               : &cache->rank_names;
}

static void start_over(struct search_cache *cache, struct ranking *ranking)
{
    cache->bytes -= ordering_bytes(&ranking->ordering);
    ordering_free(&ranking->ordering);
    ranking->serial = ++cache->ranking_count;
    ranking->reads = 0;
    ranking->stamp = 0;
    ranking->is_filtered = examiner_has_filter(&cache->examiner);
    note_rank_names(cache);
}

static bool has_lapsed(const struct ranking *ranking, uint64_t cycle)
{
    return ranking->cycle == 0 || (ranking->reads & READS_UNREPEATABLE) != 0 ||
           (ranking->reads != 0 && ranking->cycle != cycle);
}

/* A large ranking is costly to keep, so most are made only once doing without has cost more. */
static bool may_add(const struct ranker *ranker, uint32_t key, size_t rivals)
{
    const struct match_tuning *tuning = &ranker->cache->index->rules->tuning;
    size_t size = ranker->slot_class->size, ranked = rivals * size;

    if (rivals >= tuning->rankings_max || (rivals >= RANKINGS_MIN && ranked >= RANKED_SLOTS_MAX))
        return false;
    return rivals < RANKINGS_MADE_AT_ONCE || ranked < tuning->slots_ranked_at_once ||
           !has_shortlists(ranker) || *scored_for(ranker->cache, key) >= 3 * size;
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
    if (end > RANK_PRE_JOB && !may_add(ranker, key, rivals))
        return NULL;
    if (spare == NULL) {
        vec_push(&slot_class->rankings, (struct ranking){ 0 });
        spare = &vec_last(&slot_class->rankings);
    }
    start_over(ranker->cache, spare);
    *scored_for(ranker->cache, key) = 0;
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

/* Reads nothing that another thread writes. A slot that the ranking leaves out gets stamp 0. */
static struct ordered_slot rank_member(const struct ranker *ranker, const struct match_index *index,
                                       const struct ad_view *job, enum rank end, uint32_t number)
{
    const struct class_member *member = &ranker->slot_class->members.items[number];
    const struct slot_record *record = record_of(index, member->slot);
    struct ordered_slot slot = { .slot = member->slot, .stamp = member->stamp };
    struct ad_view view = record_view(record);

    if (ranker->use == RANKING_FOR_CORES && amount_offered(record, RESOURCE_CPUS) == 0)
        return (struct ordered_slot){ 0 };
    for (size_t i = 0; i < STANDARD_RESOURCES; i++)
        slot.room.of[i] = (float)(ranker->use == RANKING_FOR_MERGES ? merge_starts_from(record, i)
                                                                    : amount_offered(record, i));
    slot.room.of[ROOM_LIGHTNESS] = record_is_carvable(record) ? 0 : (float)-record->slot.weight;
    if (ranker->incumbent != NULL) {
        struct incumbent incumbent = *ranker->incumbent;

        view = incumbent_view(index, &incumbent, record);
        slot.score = score_eviction(index, record, &view, job, end);
    } else {
        slot.score = score_match(index, record, &view, job, end);
    }
    slot.room.of[ROOM_BY_EVICTION] =
        end < RANK_COUNT ? 1 : (float)slot.score.ranks[RANK_BY_SLOT_RANK];
    return slot;
}

static void insert(const struct ranker *ranker, struct ranking *ranking, uint32_t number,
                   struct ordered_slot *slot)
{
    const struct match_index *index = ranker->cache->index;

    if (slot->stamp == 0)
        return;
    if (ranker->use == RANKING_FOR_MERGES)
        slot->room.of[ROOM_BY_EVICTION] =
            (float)merge_most_cores(index, record_of(index, slot->slot));
    slot->filter_bit = examiner_filter_bit(&ranker->cache->examiner, slot->slot);
    /* Any order will do then. This one keeps together what a walk passes over together. */
    if (ranking->end == RANK_PRE_JOB) {
        slot->score.ranks[RANK_PRE_JOB] = (double)slot->filter_bit;
        slot->score.ranks[RANK_JOB] = slot->slot;
    }
    ordering_insert(&ranking->ordering, number, slot);
}

/* The ranks read something new, so jobs that shared a ranking may differ after all. */
static void widen(struct search_cache *cache, enum rank end, struct read_trace *trace)
{
    struct classifier **classifier = &cache->rank_classifiers[end];

    *classifier = classifier_widen(*classifier, &trace->new_of_job);
    name_set_add_all(&cache->rank_slot_names, &trace->new_of_slot);
    name_set_free(&trace->new_of_slot);
    vec_foreach (slot_class, &cache->slot_classes) {
        vec_foreach (ranking, &(*slot_class)->rankings) {
            if (ranking->end == end)
                ranking->cycle = 0;
        }
    }
}

static struct read_trace trace_for(const struct ranker *ranker, enum rank end,
                                   const struct ad_view *job)
{
    return (struct read_trace){
        .job = job,
        .known_of_job = &ranker->cache->rank_classifiers[end]->names,
        .known_of_slot = ranker->incumbent != NULL ? &ranker->cache->rank_slot_names : NULL,
    };
}

void ranking_trace_start(struct search_cache *cache, struct read_trace *trace)
{
    *trace = trace_for(&(struct ranker){ .cache = cache }, RANK_COUNT, &cache->examiner.job);
    trace_start(trace, cache->index->ev);
}

unsigned ranking_trace_stop(struct search_cache *cache, struct read_trace *trace)
{
    unsigned reads = trace_stop(cache->index->ev);

    if (trace_has_new_names(trace))
        widen(cache, RANK_COUNT, trace);
    return reads;
}

/* One thread's part in ranking many slots. It has its own copy of all that evaluation writes to. */
struct rank_helper {
    struct match_index *index;
    struct ad_view job;
    struct eval_account account;
    struct read_trace trace;
};

struct shared_ranking {
    const struct ranker *ranker;
    enum rank end;
    const uint32_t *numbers;
    struct ordered_slot *slots;
    struct rank_helper *helpers[PARALLEL_THREADS_MAX];
};

static void rank_members(void *context, size_t thread, size_t first, size_t end)
{
    const struct shared_ranking *shared = context;
    const struct rank_helper *helper = shared->helpers[thread];
    const struct search_cache *cache = shared->ranker->cache;

    for (size_t i = first; i < end; i++) {
        records_prefetch(helper->index, &cache->slots_to_rank, i,
                         ranking_names(cache, shared->end));
        shared->slots[i] = rank_member(shared->ranker, helper->index, &helper->job, shared->end,
                                       shared->numbers[i]);
    }
}

/*
 * False, with nothing changed, unless that came to what one thread would have found. It may not
 * where the ranks need the host, read too many names or cost more than the user has left.
 */
static bool rank_in_threads(struct shared_ranking *shared, size_t count, size_t threads,
                            struct read_trace *trace)
{
    const struct search_cache *cache = shared->ranker->cache;
    struct eval_account *account = cache->examiner.job.account;
    const int64_t allowed = account != NULL ? account->steps_left / (int64_t)threads : INT64_MAX;
    struct eval_account charged =
        account != NULL ? *account : (struct eval_account){ .steps_left = INT64_MAX };
    struct read_trace found = *trace;
    unsigned reads = 0;

    for (size_t i = 0; i < threads; i++) {
        struct rank_helper *helper = shared->helpers[i] = xmalloc(sizeof(*helper));

        *helper = (struct rank_helper){ index_for_thread(cache->index), cache->examiner.job,
                                        .account.steps_left = allowed };
        helper->job.account = &helper->account;
        helper->trace = trace_for(shared->ranker, shared->end, &helper->job);
        trace_start(&helper->trace, helper->index->ev);
    }
    parallel_for(count, threads, rank_members, shared);
    for (size_t i = 0; i < threads; i++) {
        struct rank_helper *helper = shared->helpers[i];

        reads |= trace_stop(helper->index->ev) | (helper->account.steps_left < 0 ? READS_HOST : 0);
        reads |= trace_add(&found, &helper->trace) ? 0 : READS_UNKNOWN;
        charged.steps_left -= allowed - helper->account.steps_left;
        if (helper->account.most_steps > charged.most_steps) {
            charged.most_steps = helper->account.most_steps;
            charged.costliest = helper->account.costliest;
        }
        index_for_thread_destroy(helper->index);
        free(helper);
    }
    if ((reads & READS_UNREPEATABLE) != 0) {
        name_set_free(&found.new_of_job);
        name_set_free(&found.new_of_slot);
        return false;
    }
    *trace = found;
    evaluator_add_reads(trace->ev, reads);
    if (account != NULL)
        *account = charged;
    return true;
}

static void insert_all(const struct ranker *ranker, struct ranking *ranking,
                       struct read_trace *trace)
{
    const struct search_cache *cache = ranker->cache;
    const uint32_t *numbers = cache->members_to_rank.items;
    size_t count = cache->members_to_rank.count;
    size_t threads = match_rules_threads(cache->index->rules, count);
    struct ordered_slot *ranked = NULL;

    if (threads > 1) {
        ranked = xreallocarray(NULL, count, sizeof(*ranked));
        if (!rank_in_threads(
                &(struct shared_ranking){ ranker, ranking->end, numbers, .slots = ranked }, count,
                threads, trace))
            threads = 1;
    }
    for (size_t i = 0; i < count; i++) {
        struct ordered_slot slot;

        if (threads == 1)
            records_prefetch(cache->index, &cache->slots_to_rank, i,
                             ranking_names(cache, ranking->end));
        slot = threads > 1
                   ? ranked[i]
                   : rank_member(ranker, cache->index, trace->job, ranking->end, numbers[i]);
        insert(ranker, ranking, numbers[i], &slot);
    }
    free(ranked);
}

static void take_in_changes(const struct ranker *ranker, struct ranking *ranking)
{
    struct search_cache *cache = ranker->cache;
    const struct slot_class *slot_class = ranker->slot_class;
    const struct class_member *members = slot_class->members.items;
    struct read_trace trace = trace_for(ranker, ranking->end, &cache->examiner.job);

    /* All must go before any comes back, since the names of those that changed may be gone. */
    cache->members_to_rank.count = cache->slots_to_rank.count = 0;
    for (uint32_t at = slot_class->newest; members[at].stamp > ranking->stamp;
         at = members[at].older) {
        ordering_remove(&ranking->ordering, at);
        if (members[at].slot != NO_SLOT) {
            vec_push(&cache->members_to_rank, at);
            vec_push(&cache->slots_to_rank, members[at].slot);
        }
    }
    cache->bytes -= ordering_bytes(&ranking->ordering);
    trace_start(&trace, cache->index->ev);
    insert_all(ranker, ranking, &trace);
    ranking->reads |= trace_stop(cache->index->ev);
    ranking->stamp = slot_class->stamp;
    cache->bytes += ordering_bytes(&ranking->ordering);
    if (trace_has_new_names(&trace)) {
        widen(cache, ranking->end, &trace);
        ranking->key = key_for(ranker, ranking->end);
        ranking->serial = ++cache->ranking_count;
    }
}

static uint64_t filter_bit_of(void *examiner, slot_id slot)
{
    return examiner_filter_bit(examiner, slot);
}

const struct ranking *ranking_for(struct search_cache *cache, struct slot_class *slot_class,
                                  struct incumbent *incumbent, enum ranking_use use)
{
    const struct ranker ranker = { cache, slot_class, incumbent, use };
    struct ranking *ranking = find_or_add(&ranker, RANK_COUNT);

    if (ranking == NULL)
        ranking = find_or_add(&ranker, RANK_JOB);
    if (ranking == NULL)
        ranking = find_or_add(&ranker, RANK_PRE_JOB); /* which is the same for every job */
    if (ranking->end == RANK_PRE_JOB &&
        ranking->is_filtered != examiner_has_filter(&cache->examiner))
        start_over(cache, ranking);
    if (ranking->stamp != slot_class->stamp)
        take_in_changes(&ranker, ranking);
    ranking->cycle = cache->index->cycle;
    if (!ranking->is_filtered && examiner_has_filter(&cache->examiner)) {
        ordering_refilter(&ranking->ordering, filter_bit_of, &cache->examiner);
        ranking->is_filtered = true;
    }
    return ranking;
}
