/* mismatch.c - whether slots would take a job if they were free, and so why it has none. */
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
    if (taken == NULL)
        return false;
    *placement = (struct placement){
        .slot = slot,
        .weight = carving_cost(index, record, &record_whole(index, record)->amounts, taken),
        .taken = *taken,
    };
    return true;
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
    cache->fragments_cycle = index->cycle;
    cache->fragments_changes = cache->changes;
    cache->fragments.count = 0;
    vec_foreach (slot, &index->lists[LIST_OPEN]) {
        const struct slot_record *record = record_of(index, *slot);
        double cores = record_is_carvable(record) ? record_free(record)->of[RESOURCE_CPUS] : 0;

        if (cores > 0 && !record_is_gone(record))
            vec_push(&cache->fragments, (struct fragment){ *slot, record->slot.protocol, cores });
    }
}

static bool is_fragmented(struct search_cache *cache, unsigned protocols, double cores)
{
    double found = 0;

    if (cache->fragments_cycle != cache->index->cycle || cache->fragments_changes != cache->changes)
        gather_fragments(cache);
    vec_foreach (fragment, &cache->fragments) {
        if (cache->fragment_looks++ >= FRAGMENT_LOOKS_MAX)
            return false;
        if ((fragment->protocol & protocols) != 0 &&
            examiner_match(&cache->examiner, fragment->slot, AS_IF_FREE) != NULL &&
            (found += fragment->cores) >= cores)
            return true;
    }
    return false;
}

static enum mismatch diagnose(struct search_cache *cache, unsigned protocols, double cores)
{
    bool any_accepts = false, any_is_claimable = false;

    if (is_fragmented(cache, protocols, cores))
        return MISMATCH_FRAGMENTED;
    vec_foreach (slot, &cache->index->lists[LIST_WHOLE]) {
        bool is_claimable = (record_of(cache->index, *slot)->slot.protocol & protocols) != 0;
        bool accepts = examiner_match(&cache->examiner, *slot, AS_IF_FREE) != NULL;

        if (accepts && is_claimable)
            return MISMATCH_BUSY;
        any_accepts |= accepts;
        any_is_claimable |= is_claimable;
    }
    if (any_accepts || (!any_is_claimable && cache->index->lists[LIST_WHOLE].count > 0))
        return MISMATCH_PROTOCOL;
    return MISMATCH_REJECTED;
}

static struct diagnosis *diagnosis_for(struct search_cache *cache, unsigned protocols, double cores)
{
    const uint64_t key[] = { examiner_autocluster(&cache->examiner), protocols,
                             (uint64_t)value_real(cores).integer };
    uint32_t number = search_cache_number(cache, &cache->diagnosis_numbers, key, ARRAY_SIZE(key),
                                          sizeof(struct diagnosis));

    if (number == cache->diagnoses.count)
        vec_push(&cache->diagnoses, (struct diagnosis){ 0 });
    return &cache->diagnoses.items[number];
}

enum mismatch match_index_mismatch(struct match_index *index, const struct job_query *query)
{
    struct search_cache *cache = index->cache;
    unsigned *reads = &cache->examiner.clause_cache.refusal_reads;
    struct diagnosis *known;
    double cores;

    if (!read_requests(index, &query->job, &cores))
        return MISMATCH_BAD_REQUEST;
    search_cache_prepare(cache, &query->job);
    known = diagnosis_for(cache, query->protocols, cores);
    /* A cycle only takes, so of all answers only fragmentation can end before it does. */
    if (known->cycle == index->cycle &&
        (known->mismatch != MISMATCH_FRAGMENTED || known->changes == cache->changes))
        return known->mismatch;
    *reads = 0;
    known->mismatch = diagnose(cache, query->protocols, cores);
    known->cycle = (*reads & READS_UNREPEATABLE) == 0 ? index->cycle : 0;
    known->changes = cache->changes;
    return known->mismatch;
}
