/* A match index that is kept from cycle to cycle must answer as a new one with the plain matcher
 * does.
 */
#include <math.h>

#include "negotiator/match/analysis.h"
#include "t/lib/unit.h"
#include "t/match/plain.h"
#include "t/match/random_pool.h"

enum {
    POOLS = 150,
    CYCLES = 4,
    USERS = 4,
};

struct trial {
    struct random_pool pool;
    struct match_index *fast;
    struct match_index *plain;
    double usage[USERS];
    uint64_t whim; /* what the callbacks refuse, for one query */
    size_t results[SEARCH_NO_MATCH + 1];
    size_t merges;
    size_t diagnosed[MISMATCH_REJECTED + 1]; /* on threads */
    size_t undiagnosed;
};

static int user_of(const char *name)
{
    return name[1] - '0';
}

static struct value usage_of(void *context, const struct value *args, size_t count)
{
    const struct trial *trial = context;

    return count == 1 && args->type == VALUE_STRING
               ? value_real(trial->usage[user_of(args->string)])
               : value_error();
}

static size_t describe_holder(void *context, const struct slot_facts *slot,
                              struct ad_binding bindings[HOLDER_BINDINGS_MAX])
{
    const struct trial *trial = context;
    int user = user_of(slot->incumbent);

    bindings[0] = (struct ad_binding){ ad_key("RemoteUserPrio"), value_real(user) };
    bindings[1] =
        (struct ad_binding){ ad_key("RemoteUserResourcesInUse"), value_real(trial->usage[user]) };
    return 2;
}

static bool likes_slot(void *context, const struct placement *placement)
{
    return (placement->slot + ((const struct trial *)context)->whim) % 3 != 0;
}

static bool allows(void *context, const struct placement *placement)
{
    return likes_slot(context, &(struct placement){ .slot = placement->slot + 1 });
}

static double most_by_priority(void *context, const struct slot_facts *victim)
{
    return 1.5 * (double)((user_of(victim->holder) + ((const struct trial *)context)->whim) % 4);
}

static bool allows_light_evictions(void *context, const struct placement *placement)
{
    const struct trial *trial = context;
    bool is_allowed = placement->victim_count == 0;

    for (size_t i = 0; i < placement->victim_count; i++) {
        const struct slot_facts *victim =
            match_index_slot(trial->plain, placement->victims[i].slot);

        is_allowed |= placement->victims[i].kind == EVICT_BY_RANK ||
                      placement->weight <= most_by_priority(context, victim);
    }
    return is_allowed;
}

static void assert_same_placement(const struct placement *fast, const struct placement *plain)
{
    assert_int_equal(fast->slot, plain->slot);
    assert_true(fast->weight == plain->weight);
    assert_true(amounts_fit(&fast->taken, &plain->taken) &&
                amounts_fit(&plain->taken, &fast->taken));
    assert_int_equal(fast->victim_count, plain->victim_count);
    for (size_t i = 0; i < fast->victim_count; i++) {
        assert_int_equal(fast->victims[i].slot, plain->victims[i].slot);
        assert_int_equal(fast->victims[i].kind, plain->victims[i].kind);
    }
}

typedef enum search_result finder(struct match_index *, const struct job_query *,
                                  struct placement *);

static enum search_result find_and_take(struct trial *trial, const struct job_query *query,
                                        finder *find)
{
    struct placement fast, plain;
    enum search_result result = find(trial->plain, query, &plain);
    enum search_result fast_result = find(trial->fast, query, &fast);

    if (query->most_by_priority == NULL || result == SEARCH_FOUND || fast_result == SEARCH_FOUND)
        assert_int_equal(fast_result, result);
    trial->results[result]++;
    if (result == SEARCH_FOUND || result == SEARCH_TOO_HEAVY)
        assert_same_placement(&fast, &plain);
    if (result == SEARCH_FOUND) {
        match_index_take(trial->fast, &query->job, &fast);
        match_index_take(trial->plain, &query->job, &plain);
        trial->usage[user_of(query->submitter)] += fast.weight;
        trial->merges += fast.victim_count > 1;
    }
    return result;
}

static bool reads_random(const struct trial *trial, const struct ad *job)
{
    struct buf text = { 0 };
    bool reads;

    ad_print_exact(&text, job, NULL);
    for (slot_id id = 0; id < match_index_id_count(trial->fast); id++) {
        if (match_index_slot(trial->fast, id) != NULL)
            ad_print_exact(&text, match_index_slot(trial->fast, id)->ad, NULL);
    }
    reads = strstr(buf_text(&text), "random") != NULL;
    buf_free(&text);
    return reads;
}

/* The analysis evaluates each clause in full, so it checks the short answer. */
static void check_mismatch(struct trial *trial, const struct job_query *query)
{
    enum mismatch mismatch = match_index_mismatch(trial->fast, query);
    struct match_analysis analysis;

    assert_int_equal(match_index_mismatch(trial->plain, query), mismatch);
    if (mismatch == MISMATCH_BAD_REQUEST || rng_below(&trial->pool.rng, 10) > 0)
        return;
    analysis = match_index_analyse(trial->fast, query);
    assert_int_equal(analysis.available, 0);
    if ((analysis.accepting > 0) != (mismatch <= MISMATCH_BUSY))
        assert_true(reads_random(trial, query->job.ad));
    match_analysis_free(&analysis);
}

static void hold_room(struct trial *trial, const struct job_query *query)
{
    struct slot_list slots = match_index_partitionable_slots(trial->fast);
    struct placement fast, plain;
    slot_id slot;
    bool accepts;

    if (slots.count == 0)
        return;
    slot = slots.ids[rng_below(&trial->pool.rng, slots.count)];
    accepts = match_index_would_accept(trial->plain, query, slot, &plain);
    assert_int_equal(match_index_would_accept(trial->fast, query, slot, &fast), accepts);
    if (accepts) {
        assert_same_placement(&fast, &plain);
        match_index_reserve(trial->fast, slot, &fast.taken);
        match_index_reserve(trial->plain, slot, &plain.taken);
    }
}

static void place_job(struct trial *trial, const struct ad *job)
{
    struct rng *rng = &trial->pool.rng;
    const char *submitter = ad_string(job, "User");
    const struct ad_binding bindings[] = {
        { ad_key("SubmitterUserPrio"), value_real(user_of(submitter)) },
        { ad_key("SubmitterUserResourcesInUse"),
          value_int((int64_t)trial->usage[user_of(submitter)]) },
    };
    const slot_id backed_off[] = { (slot_id)rng_below(rng, 5), 5, 6, 7, 8, 9, 10, 11, 12 };
    struct job_query query = {
        .job = { job, bindings, ARRAY_SIZE(bindings) },
        .protocols = rng_below(rng, 5) > 0 ? CLAIM_ANY : 1 + (unsigned)rng_below(rng, 2),
        .max_weight = rng_below(rng, 4) > 0 ? INFINITY : (double)rng_below(rng, 5),
        .submitter = submitter,
        .rank_only = rng_below(rng, 5) == 0,
        .backed_off = { backed_off, rng_below(rng, 4) == 0 ? ARRAY_SIZE(backed_off) : 0 },
        .context = trial,
        .allows = rng_below(rng, 4) == 0 ? allows : NULL,
        .may_use_reserved = rng_below(rng, 4) == 0 ? likes_slot : NULL,
        .describe_holder = describe_holder,
    };
    enum search_result result;

    trial->whim = rng_below(rng, 3);
    if (rng_below(rng, 4) == 0 && query.max_weight == INFINITY) {
        query.allows = allows_light_evictions;
        query.most_by_priority = most_by_priority;
    }
    result = find_and_take(trial, &query, match_index_find);
    if (result == SEARCH_NO_MATCH)
        check_mismatch(trial, &query);
    if (result != SEARCH_FOUND &&
        find_and_take(trial, &query, match_index_find_eviction) != SEARCH_FOUND &&
        rng_below(rng, 6) == 0)
        hold_room(trial, &query);
}

/* One user in four has too little left for the threads to finish. */
static void check_diagnoses(struct trial *trial)
{
    const advec *ads = &trial->pool.jobs;
    const struct ad_binding priority = { ad_key("SubmitterUserPrio"), value_real(2) };
    struct unmatched_job *jobs = xcalloc(ads->count, sizeof(*jobs));
    struct eval_account accounts[USERS];

    for (size_t i = 0; i < USERS; i++)
        accounts[i] = (struct eval_account){ .steps_left = i == 0 ? 500 : 1000000 };
    for (size_t i = 0; i < ads->count; i++) {
        jobs[i].job = (struct ad_view){ ads->items[i], &priority, 1, &accounts[i % USERS] };
        jobs[i].protocols = 1 + (unsigned)rng_below(&trial->pool.rng, CLAIM_ANY);
    }
    match_index_diagnose(trial->fast, jobs, ads->count);
    assert_in_range(accounts[0].steps_left, 250, 500);
    for (size_t i = 0; i < ads->count; i++) {
        const struct job_query query = { { ads->items[i], &priority, 1, NULL },
                                         .protocols = jobs[i].protocols };

        trial->undiagnosed += !jobs[i].is_diagnosed;
        if (!jobs[i].is_diagnosed)
            continue;
        assert_int_equal(jobs[i].diagnosis.mismatch, match_index_mismatch(trial->plain, &query));
        trial->diagnosed[jobs[i].diagnosis.mismatch]++;
    }
    free(jobs);
}

static void open_index(struct trial *trial, struct match_index *index,
                       const struct snapshot *snapshot)
{
    evaluator_define(match_index_evaluator(index), "ResourcesInUseByUser", usage_of, trial);
    match_index_follow(index, snapshot, trial->pool.now, NULL, NULL);
    match_index_begin(index, trial->pool.now, snapshot->generation);
}

static struct ad_view waiting_job(void *jobs, size_t at)
{
    return (struct ad_view){ .ad = ((const advec *)jobs)->items[at] };
}

static void run_cycle(struct trial *trial, const struct match_rules *policy)
{
    const struct snapshot *snapshot = slot_table_snapshot(trial->pool.table);
    const advec *jobs = &trial->pool.jobs;
    struct match_rules one_thread = *policy;

    one_thread.tuning.threads = 1;
    trial->plain = match_index_create(&one_thread);
    use_plain_matcher(trial->plain);
    open_index(trial, trial->plain, snapshot);
    open_index(trial, trial->fast, snapshot);
    match_index_expect(trial->fast,
                       (struct waiting_jobs){ jobs->count, waiting_job, &trial->pool.jobs });
    memset(trial->usage, 0, sizeof(trial->usage));
    for (size_t i = 0; i < 2 * jobs->count; i++)
        place_job(trial, jobs->items[rng_below(&trial->pool.rng, jobs->count)]);
    check_diagnoses(trial);
    match_index_end(trial->fast);
    match_index_end(trial->plain);
    match_index_destroy(trial->plain);
}

UNIT_TEST(random_pools_get_the_plain_matchers_answers)
{
    struct rng seeds = test_rng();
    struct trial trial = { 0 };

    for (int pool = 0; pool < POOLS; pool++) {
        struct match_rules *policy;

        random_pool_init(&trial.pool, rng_next(&seeds), false);
        policy = match_rules_load(trial.pool.config, trial.pool.store, NULL);
        policy->tuning = random_tuning(&seeds);
        trial.fast = match_index_create(policy);
        for (int cycle = 0; cycle < CYCLES; cycle++) {
            run_cycle(&trial, policy);
            random_pool_stir(&trial.pool);
        }
        match_index_destroy(trial.fast);
        match_rules_destroy(policy);
        random_pool_free(&trial.pool);
    }
    for (size_t i = 0; i < ARRAY_SIZE(trial.results); i++)
        assert_in_range(trial.results[i], POOLS, SIZE_MAX);
    for (size_t i = 0; i < ARRAY_SIZE(trial.diagnosed); i++)
        assert_in_range(trial.diagnosed[i], 1, SIZE_MAX);
    assert_in_range(trial.undiagnosed, 1, SIZE_MAX);
    assert_in_range(trial.merges, 1, SIZE_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_pools_get_the_plain_matchers_answers),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
