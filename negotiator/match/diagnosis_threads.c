#include "negotiator/match/diagnosis_threads.h"

#include <sys/param.h>

#include "base/parallel.h"
#include "negotiator/match/search_cache.h"

enum {
    SLOTS_PER_JOB_MAX = 2 /* a thread learns about that many in the time of one diagnosis */
};

/* What one thread may evaluate for one user. */
struct allowance {
    struct eval_account part;
    struct eval_account *whole;
    int64_t given;
};

struct allowances {
    struct numbering numbers; /* of the addresses of the whole accounts */
    VEC(struct allowance *) by_number;
    struct arena memory;
};

struct diagnosis_thread {
    struct allowances allowances; /* in this cycle */
    struct match_index *index;    /* as from index_for_thread() */
    struct examiner examiner;
    struct diagnoser diagnoser;
    uint64_t changes;   /* of the search cache, that the examiner has taken in */
    bool has_forgotten; /* what some of this cycle's answers read */
};

struct shared_jobs {
    const struct search_cache *cache;
    struct unmatched_job *jobs;
    size_t count;
    size_t threads;
    int64_t looks_each;
};

static void start_caches(struct diagnosis_thread *thread)
{
    examiner_init(&thread->examiner, thread->index);
    thread->diagnoser = (struct diagnoser){ .examiner = &thread->examiner };
    thread->changes = 0;
}

static void free_caches(struct diagnosis_thread *thread)
{
    diagnoser_free(&thread->diagnoser);
    examiner_free(&thread->examiner);
}

static struct diagnosis_thread *thread_create(const struct match_index *index)
{
    struct diagnosis_thread *thread = xcalloc(1, sizeof(*thread));

    thread->index = index_for_thread(index);
    start_caches(thread);
    return thread;
}

void diagnosis_threads_free(diagnosis_threadvec *threads)
{
    vec_foreach (thread, threads) {
        free_caches(*thread);
        index_for_thread_destroy((*thread)->index);
        free(*thread);
    }
    vec_free(threads);
}

size_t diagnosis_threads_for(const struct match_index *index, size_t jobs)
{
    return index->lists[LIST_WHOLE].count <= jobs * SLOTS_PER_JOB_MAX
               ? match_rules_threads(index->rules, jobs)
               : 1;
}

static void take_in_changes(struct diagnosis_thread *thread, const struct search_cache *cache)
{
    for (slot_id slot = 0; slot < cache->index->records.count; slot++) {
        if (cache->places.items[slot].changed_at > thread->changes)
            examiner_update(&thread->examiner, slot);
    }
    thread->changes = cache->changes;
    diagnoser_follow(&thread->diagnoser, cache->changes);
}

static void start_afresh(struct diagnosis_thread *thread, const struct search_cache *cache)
{
    int64_t looks_left = thread->diagnoser.looks_left;

    free_caches(thread);
    start_caches(thread);
    take_in_changes(thread, cache);
    thread->diagnoser.looks_left = looks_left;
}

static struct eval_account *allowance_of(struct allowances *allowances, struct eval_account *whole,
                                         size_t threads)
{
    const uint64_t address = (uintptr_t)whole;
    uint32_t number = number_of(&allowances->numbers, &address, 1);

    if (number == allowances->by_number.count) {
        int64_t steps = whole->steps_left / 2 / (int64_t)threads;
        struct allowance allowance = { { .steps_left = steps }, whole, steps };

        vec_push(&allowances->by_number,
                 arena_copy(&allowances->memory, &allowance, sizeof(allowance)));
    }
    return &allowances->by_number.items[number]->part;
}

/* No more than was given, so that nobody is put off for work that may not have been needed. */
static void charge_and_free(struct allowances *allowances)
{
    vec_foreach (each, &allowances->by_number) {
        const struct allowance *allowance = *each;

        if (allowance->given > 0)
            allowance->whole->steps_left -= allowance->given - MAX(allowance->part.steps_left, 0);
    }
    numbering_free(&allowances->numbers);
    vec_free(&allowances->by_number);
    arena_free(&allowances->memory);
}

static void diagnose_job(struct diagnosis_thread *thread, struct unmatched_job *job,
                         struct eval_account *allowance)
{
    struct ad_view view = job->job;
    struct known_diagnosis known;

    if (allowance->steps_left < 0)
        return;
    view.account = allowance;
    examiner_set_job(&thread->examiner, &view);
    known = diagnoser_diagnose(&thread->diagnoser, job->protocols, &job->cores);
    job->is_diagnosed = (known.reads & READS_HOST) == 0 && allowance->steps_left >= 0;
    job->is_lasting = known.is_lasting;
    job->diagnosis = known.diagnosis;
}

static void diagnose_part(const struct shared_jobs *shared, size_t part)
{
    struct diagnosis_thread *thread = shared->cache->threads.items[part];
    const size_t end = (part + 1) * shared->count / shared->threads;

    if (thread->examiner.clause_cache.is_full) /* of the names of jobs that may have gone */
        start_afresh(thread, shared->cache);
    take_in_changes(thread, shared->cache);
    thread->has_forgotten = false;
    thread->diagnoser.looks_left = shared->looks_each;
    for (size_t at = part * shared->count / shared->threads;
         at < end && thread->diagnoser.looks_left >= 0; at++) {
        struct unmatched_job *job = &shared->jobs[at];

        if (search_cache_is_outgrown(shared->cache, &thread->diagnoser, 0)) {
            start_afresh(thread, shared->cache);
            thread->has_forgotten = true;
        }
        diagnose_job(thread, job,
                     allowance_of(&thread->allowances, job->job.account, shared->threads));
    }
    thread->examiner.job_serial = 0; /* its view points to an allowance */
}

/* A part keeps its examiner, whichever thread runs it, and so mostly meets jobs that it knows. */
static void diagnose_parts(void *shared, size_t thread, size_t first, size_t end)
{
    (void)thread;
    for (size_t part = first; part < end; part++)
        diagnose_part(shared, part);
}

/* The index would otherwise make these when first asked. */
static void make_whole_portions(const struct match_index *index)
{
    const slotvec *whole = &index->lists[LIST_WHOLE];

    for (size_t at = 0; at < whole->count; at++) {
        const struct slot_record *record = record_of(index, whole->items[at]);

        records_prefetch(index, whole, at, NULL);
        if (record_is_carvable(record))
            record_whole(index, record);
    }
}

/* Where the looks run out, the order of the jobs decides, so those are left to one thread. */
static void take_findings(struct search_cache *cache, const struct shared_jobs *shared)
{
    bool had_looks = true, may_last = true;
    int64_t looks = 0;

    for (size_t i = 0; i < shared->threads; i++) {
        struct diagnosis_thread *thread = cache->threads.items[i];

        charge_and_free(&thread->allowances);
        had_looks &= thread->diagnoser.looks_left >= 0;
        looks += shared->looks_each - thread->diagnoser.looks_left;
        may_last &=
            !thread->has_forgotten && examiner_learn_reads(&cache->examiner, &thread->examiner);
    }
    if (had_looks)
        cache->diagnoser.looks_left -= looks;
    for (size_t i = 0; i < shared->count; i++) {
        shared->jobs[i].is_diagnosed &= had_looks;
        shared->jobs[i].is_lasting &= may_last;
    }
}

void diagnosis_threads_run(struct search_cache *cache, struct unmatched_job *jobs, size_t count)
{
    struct shared_jobs shared = { cache, jobs, count, diagnosis_threads_for(cache->index, count),
                                  0 };

    diagnoser_follow(&cache->diagnoser, cache->changes);
    shared.looks_each = cache->diagnoser.looks_left / (int64_t)shared.threads;
    make_whole_portions(cache->index);
    vec_reserve(&cache->places, cache->index->records.count);
    while (cache->threads.count < shared.threads)
        vec_push(&cache->threads, thread_create(cache->index));
    for (size_t i = 0; i < shared.threads; i++)
        index_for_thread_renew(cache->threads.items[i]->index, cache->index);
    parallel_for(shared.threads, shared.threads, diagnose_parts, &shared);
    take_findings(cache, &shared);
}
