/* mismatch.c - whether slots would take a job if they were free, and so why it has none. */
#include <math.h>

#include "negotiator/match/search_cache.h"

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

struct memo_reader {
    struct search_cache *cache;
    const struct job_query *query;
};

static enum acceptance read_memo(void *context, slot_id slot)
{
    const struct memo_reader *reader = context;

    return memo_acceptance(reader->cache, reader->query, slot);
}

/* False unless the query's memo now has the answer. */
static bool recall_cause(struct search_cache *cache, const struct job_query *query)
{
    struct acceptance_source source = { read_memo, &(struct memo_reader){ cache, query } };
    struct job_memo *memo = query->memo;
    enum memo_standing standing;

    diagnoser_follow(&cache->diagnoser, cache->changes);
    standing = memo_check_diagnosis(cache, query, cache->diagnoser.fragment_cores);
    if (standing != MEMO_NEEDS_RECOUNT)
        return standing == MEMO_STANDS;
    if (diagnoser_recount(&cache->diagnoser, query->protocols, memo->cores, source,
                          &memo->diagnosis))
        return true;
    memo->diagnosed_at = 0;
    return false;
}

static enum mismatch find_mismatch(struct search_cache *cache, const struct job_query *query)
{
    struct known_diagnosis known;
    double cores;

    if (recall_cause(cache, query))
        return query->memo->diagnosis.mismatch;
    search_cache_prepare(cache, &query->job);
    diagnoser_follow(&cache->diagnoser, cache->changes);
    known = diagnoser_diagnose(&cache->diagnoser, query->protocols, &cores);
    if (known.is_lasting)
        memo_note_diagnosis(cache, query, known.diagnosis, cores);
    return known.diagnosis.mismatch;
}

static enum mismatch blame_protocol(const struct match_index *index, unsigned protocols,
                                    enum mismatch mismatch)
{
    if (mismatch == MISMATCH_REJECTED && index->claimable_counts[protocols] == 0 &&
        index->claimable_counts[CLAIM_ANY] > 0)
        return MISMATCH_PROTOCOL;
    return mismatch;
}

enum mismatch match_index_mismatch(struct match_index *index, const struct job_query *query)
{
    return blame_protocol(index, query->protocols, find_mismatch(index->cache, query));
}

bool match_index_may_recall(struct match_index *index, struct job_memo *memo)
{
    return memo_may_have_diagnosis(index->cache, memo);
}

bool match_index_would_use_threads(const struct match_index *index, size_t jobs)
{
    return diagnosis_threads_for(index, jobs) > 1;
}

void match_index_diagnose(struct match_index *index, struct unmatched_job *jobs, size_t count)
{
    search_cache_take_in_changes(index->cache);
    diagnosis_threads_run(index->cache, jobs, count);
    for (struct unmatched_job *job = jobs; job < jobs + count; job++) {
        if (job->is_diagnosed && job->is_lasting)
            memo_note_diagnosis(index->cache,
                                &(struct job_query){ .job = job->job, .memo = job->memo },
                                job->diagnosis, job->cores);
        job->diagnosis.mismatch = blame_protocol(index, job->protocols, job->diagnosis.mismatch);
    }
}
