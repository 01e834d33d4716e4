/* mismatch.c - whether slots would take a job if they were free, and so why it has none. */
#include <math.h>

#include "negotiator/match/search_cache.h"

/* In one cycle. Past it, jobs are told only that the slots which would take them are busy. */
enum {
    FRAGMENT_LOOKS_MAX = 10000000
};

bool match_index_would_accept(struct match_index *index, const struct job_query *query,
                              slot_id slot, struct placement *placement)
{
    const struct slot_record *record = record_of(index, slot);
    const struct amounts *taken;

    if (!record_is_carvable(record) || !record_is_on_offer(record) ||
        job_query_backs_off(query, slot) || (record->slot.protocol & query->protocols) == 0 ||
        !requests_are_sound(index, &query->job))
        return false;
    search_cache_prepare(index->cache, &query->job);
    taken = examiner_match(&index->cache->examiner, slot, AS_IF_FREE);
    if (taken == NULL) {
        memo_note_refusal(index->cache, query, slot);
        return false;
    }
    *placement = (struct placement){
        .slot = slot,
        .weight = carving_cost(index, record, &record_whole(index, record)->amounts, taken),
        .taken = *taken,
    };
    return true;
}

double match_index_capacity(struct match_index *index, const struct job_query *query, slot_id slot)
{
    const struct slot_record *record = record_of(index, slot);
    const struct amounts *taken;
    double count = INFINITY;

    if (match_index_known_to_refuse(index, query, slot))
        return 0;
    search_cache_prepare(index->cache, &query->job);
    taken = examiner_match(&index->cache->examiner, slot, AS_IF_FREE);
    if (taken == NULL) {
        memo_note_refusal(index->cache, query, slot);
        return 0;
    }
    for (size_t i = 0; record_is_carvable(record) && i < record->resources->count; i++) {
        if (taken->of[i] > 0)
            count = fmin(count, floor(record_whole(index, record)->amounts.of[i] / taken->of[i]));
    }
    return isfinite(count) ? count : 1;
}

bool match_index_known_to_refuse(struct match_index *index, const struct job_query *query,
                                 slot_id slot)
{
    return (record_of(index, slot)->slot.protocol & query->protocols) == 0 ||
           memo_knows_refusal(index->cache, query, slot);
}

bool match_index_would_suit(struct match_index *index, const struct job_query *query, slot_id slot)
{
    const struct slot_record *record = record_of(index, slot);
    struct ad_view view =
        record_is_carvable(record) ? record_whole(index, record)->view : record_view(record);

    record_seed(index, record);
    return (record->slot.protocol & query->protocols) != 0 &&
           value_is_true(eval_key(index->ev, index->keys[KEY_REQUIREMENTS], &query->job, &view));
}

struct slot_list match_index_whole_slots(const struct match_index *index)
{
    const slotvec *whole = &index->lists[LIST_WHOLE];

    return (struct slot_list){ whole->items, whole->count };
}

/* Judged with no slot, so a request that depends on one passes. */
static bool read_requests(const struct match_index *index, const struct ad_view *job, double *cores)
{
    *cores = 1;
    for (size_t i = 0; i < STANDARD_RESOURCES; i++) {
        struct value request =
            eval_key(index->ev, index->standard_resources->items[i].request, job, NULL);
        double other;

        if (request.type != VALUE_UNDEFINED &&
            !value_to_amount(request, i == RESOURCE_CPUS ? cores : &other))
            return false;
    }
    return requests_are_sound(index, job);
}

static void gather_fragments(struct search_cache *cache)
{
    const struct match_index *index = cache->index;

    if (cache->fragments_cycle != index->cycle)
        cache->fragment_looks = 0;
    else if (cache->fragments_changes == cache->changes)
        return;
    cache->fragments_cycle = index->cycle;
    cache->fragments_changes = cache->changes;
    cache->fragments.count = 0;
    cache->fragment_cores = 0;
    cache->fragments_are_filtered = false;
    vec_foreach (slot, &index->lists[LIST_OPEN]) {
        const struct slot_record *record = record_of(index, *slot);
        double cores = record_is_carvable(record) ? record_free(record)->of[RESOURCE_CPUS] : 0;

        if (cores > 0 && !record_is_gone(record)) {
            vec_push(&cache->fragments,
                     (struct fragment){ *slot, record->slot.protocol, .cores = cores });
            cache->fragment_cores += cores;
        }
    }
}

/* One search for a cause. */
struct cause_search {
    struct search_cache *cache;
    const struct job_query *query;
    double cores;
    bool asks_memo; /* in place of the examiner */
    bool varies;    /* an answer holds for this cycle at most */
    struct diagnosis found;
};

static bool accepts_if_free(struct cause_search *search, slot_id slot)
{
    struct examiner *examiner = &search->cache->examiner;
    enum acceptance acceptance;

    if (!search->asks_memo)
        return examiner_match(examiner, slot, AS_IF_FREE) != NULL;
    acceptance = memo_acceptance(search->cache, search->query, slot);
    search->varies |= acceptance == ACCEPTANCE_VARIES;
    return acceptance == ACCEPTS_IF_FREE;
}

/* The examiner must have taken in the changes. */
static void filter_fragments(struct search_cache *cache)
{
    if (cache->fragments_are_filtered || !examiner_has_filter(&cache->examiner))
        return;
    vec_foreach (fragment, &cache->fragments) {
        fragment->filter_bit = examiner_filter_bit(&cache->examiner, fragment->slot);
        fragment->consumption_bit = examiner_consumption_bit(&cache->examiner, fragment->slot);
    }
    cache->fragments_are_filtered = true;
}

static bool is_fragmented(struct cause_search *search)
{
    struct search_cache *cache = search->cache;
    uint64_t filtered_out = 0, filtered_consumption = 0;
    double found = 0;

    search->found.fragments = 0;
    if (cache->fragment_cores < search->cores)
        return false;
    if (!search->asks_memo)
        filter_fragments(cache);
    vec_foreach (fragment, &cache->fragments) {
        if (cache->fragment_looks++ >= FRAGMENT_LOOKS_MAX) {
            search->varies = true;
            return false;
        }
        if ((fragment->protocol & search->query->protocols) == 0 ||
            ((fragment->filter_bit & filtered_out) != 0 &&
             (fragment->consumption_bit & filtered_consumption) != 0))
            continue;
        if (!accepts_if_free(search, fragment->slot)) {
            if (!search->asks_memo) {
                if (cache->examiner.clause_cache.refuses_any_job)
                    fragment->protocol = 0;
                filtered_out = examiner_filtered_out(&cache->examiner, fragment->slot);
                filtered_consumption = fragment->consumption_bit;
            }
            continue;
        }
        search->found.fragments |= fragment_bit(fragment->slot);
        search->found.acceptor = fragment->slot;
        if ((found += fragment->cores) >= search->cores)
            return true;
    }
    return false;
}

static enum mismatch diagnose(struct cause_search *search)
{
    const struct match_index *index = search->cache->index;

    if (is_fragmented(search))
        return MISMATCH_FRAGMENTED;
    if (search->found.acceptor != NO_SLOT)
        return MISMATCH_BUSY;
    vec_foreach (slot, &index->lists[LIST_WHOLE]) {
        if (!accepts_if_free(search, *slot))
            continue;
        search->found.acceptor = *slot;
        if ((record_of(index, *slot)->slot.protocol & search->query->protocols) != 0)
            return MISMATCH_BUSY;
    }
    return search->found.acceptor != NO_SLOT ? MISMATCH_PROTOCOL : MISMATCH_REJECTED;
}

static struct known_diagnosis *known_for(struct search_cache *cache, unsigned protocols,
                                         double cores)
{
    const uint64_t key[] = { examiner_autocluster(&cache->examiner), protocols,
                             (uint64_t)value_real(cores).integer };
    uint32_t number = search_cache_number(cache, &cache->diagnosis_numbers, key, ARRAY_SIZE(key),
                                          sizeof(struct known_diagnosis));

    if (number == cache->diagnoses.count)
        vec_push(&cache->diagnoses, (struct known_diagnosis){ 0 });
    return &cache->diagnoses.items[number];
}

static const struct known_diagnosis *find_cause(struct search_cache *cache,
                                                const struct job_query *query, double cores)
{
    struct clause_cache *clauses = &cache->examiner.clause_cache;
    struct known_diagnosis *known = known_for(cache, query->protocols, cores);
    struct cause_search search = { cache, query, cores, .found.acceptor = NO_SLOT };

    /* A cycle only takes, so of all answers only fragmentation can end before it does. */
    if (known->cycle == cache->index->cycle &&
        (known->diagnosis.mismatch != MISMATCH_FRAGMENTED || known->changes == cache->changes))
        return known;
    clauses->refusal_reads = clauses->other_reads = 0;
    gather_fragments(cache);
    search.found.mismatch = diagnose(&search);
    *known = (struct known_diagnosis){
        .diagnosis = search.found,
        .is_lasting = !search.varies && (clauses->refusal_reads | clauses->other_reads) == 0,
        .cycle = (clauses->refusal_reads & READS_UNREPEATABLE) == 0 ? cache->index->cycle : 0,
        .changes = cache->changes,
    };
    return known;
}

/* False unless the query's memo now has the answer. */
static bool recall_cause(struct search_cache *cache, const struct job_query *query)
{
    struct job_memo *memo = query->memo;
    enum memo_standing standing;

    gather_fragments(cache);
    standing = memo_check_diagnosis(cache, query, cache->fragment_cores);
    if (standing != MEMO_NEEDS_RECOUNT)
        return standing == MEMO_STANDS;

    struct cause_search search = { cache, query, memo->cores, true, .found = memo->diagnosis };

    search.found.mismatch = is_fragmented(&search) ? MISMATCH_FRAGMENTED : MISMATCH_BUSY;
    memo->diagnosis = search.found;
    if (search.varies)
        memo->diagnosed_at = 0;
    return !search.varies;
}

static void note_binding(void *reads_binding, const struct ad_view *view, struct ad_key key)
{
    for (size_t i = 0; view != NULL && i < view->count; i++)
        *(bool *)reads_binding |= ad_key_equals(view->bindings[i].key, key);
}

static enum mismatch find_mismatch(struct search_cache *cache, const struct job_query *query)
{
    const struct known_diagnosis *known;
    bool are_amounts, has_steady_requests, reads_binding = false;
    double cores;

    if (recall_cause(cache, query))
        return query->memo->diagnosis.mismatch;
    evaluator_watch(cache->index->ev, note_binding, &reads_binding);
    are_amounts = read_requests(cache->index, &query->job, &cores);
    has_steady_requests = trace_stop(cache->index->ev) == 0 && !reads_binding;
    if (!are_amounts)
        return MISMATCH_BAD_REQUEST;
    search_cache_prepare(cache, &query->job);
    known = find_cause(cache, query, cores);
    if (known->is_lasting && has_steady_requests)
        memo_note_diagnosis(cache, query, known->diagnosis, cores);
    return known->diagnosis.mismatch;
}

enum mismatch match_index_mismatch(struct match_index *index, const struct job_query *query)
{
    enum mismatch mismatch = find_mismatch(index->cache, query);

    if (mismatch == MISMATCH_REJECTED && index->claimable_counts[query->protocols] == 0 &&
        index->claimable_counts[CLAIM_ANY] > 0)
        return MISMATCH_PROTOCOL;
    return mismatch;
}
