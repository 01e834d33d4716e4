/* Whole cycles must decide the same with the fast matcher, old caches and threads as with none. */
#include "negotiator/cycle.h"
#include "t/lib/unit.h"
#include "t/match/plain.h"
#include "t/match/random_pool.h"

enum {
    POOLS = 100,
    CYCLES = 24,
    NUDGES = 5, /* between two stirs */
};

static void describe(struct buf *out, const struct decision *decision)
{
    request_outcomevec requests = decision_list_requests(decision, ALL_CLUSTERS);

    buf_truncate(out, 0);
    vec_foreach (match, &decision->matches) {
        buf_printf(out, JOB_ID_FORMAT " %s %g", JOB_ID_ARGS(match->job), match->slot_name,
                   match->weight);
        for (size_t i = 0; i < match->victim_count; i++)
            buf_printf(out, " evicts %s", match->victims[i].slot_name);
        buf_putc(out, '\n');
    }
    vec_foreach (reservation, &decision->reservations)
        buf_printf(out, JOB_ID_FORMAT " reserves %s since %lld\n", JOB_ID_ARGS(reservation->job),
                   reservation->slot_name, (long long)reservation->since);
    vec_foreach (request, &requests) {
        for (uint32_t i = request->matched; i < request->count; i++) {
            buf_printf(out, "%d.%u waits: ", request->first.cluster,
                       (uint32_t)request->first.proc + i);
            reason_print(out, request->outcome->reason);
            buf_putc(out, '\n');
        }
    }
    vec_free(&requests);
}

static void assert_same_lines(struct span fast, struct span plain)
{
    struct span ours, theirs;

    while (span_next_line(&fast, &ours)) {
        assert_true(span_next_line(&plain, &theirs));
        if (ours.len != theirs.len || memcmp(ours.data, theirs.data, ours.len) != 0)
            fail_msg("fast: %.*s; plain: %.*s", SPAN_ARGS(ours), SPAN_ARGS(theirs));
    }
    assert_int_equal(plain.len, 0);
}

struct trial {
    struct random_pool pool;
    struct policy *policy;
    struct cycle_cache *kept;
    struct request_table *table;
    request_idvec ids;
    struct decision *last;
    VEC(struct refused_pair) refusals; /* some of the last cycle's matches */
    size_t matches;
    size_t backed_off;
};

/* A few jobs are left out of each cycle, so that autoclusters lose and gain requests anywhere. */
static const struct request_snapshot *list_jobs(struct trial *trial)
{
    requestvec requests = { 0 };

    vec_foreach (job, &trial->pool.jobs) {
        struct job_id id = { (int32_t)ad_int(*job, "ClusterId", 0),
                             (int32_t)ad_int(*job, "ProcId", 0) };

        if (id.proc == 0 || rng_below(&trial->pool.rng, 8) > 0)
            vec_push(&requests, (struct request){ *job, id, 1, .protocol = CLAIM_ANY });
    }
    request_table_replace_list(trial->table, &trial->ids, requests.items, requests.count);
    if (requests.count % 2 == 0)
        request_table_make_room(trial->table);
    vec_free(&requests);
    return request_table_snapshot(trial->table);
}

static void forget_refusals(struct trial *trial)
{
    while (trial->refusals.count > 0)
        ad_release(vec_pop(&trial->refusals).job);
}

static void check_and_renew_refusals(struct trial *trial, const struct request_snapshot *requests)
{
    vec_foreach (match, &trial->last->matches) {
        vec_foreach (pair, &trial->refusals)
            assert_false(pair->slot == match->slot &&
                         pair->job == requests->requests[match->request].job);
    }
    vec_foreach (outcome, &trial->last->outcomes)
        trial->backed_off += outcome->reason != NULL && outcome->reason->kind == REASON_BACK_OFF;
    forget_refusals(trial);
    vec_foreach (match, &trial->last->matches) {
        if (rng_below(&trial->pool.rng, 3) == 0)
            vec_push(&trial->refusals,
                     (struct refused_pair){ match->slot,
                                            ad_keep(requests->requests[match->request].job) });
    }
}

static void compare_cycle(struct trial *trial)
{
    struct cycle_cache *fresh = cycle_cache_create(trial->policy);
    struct cycle_input input = {
        .snapshot = slot_table_snapshot(trial->pool.table),
        .requests = list_jobs(trial),
        .refusals = trial->refusals.items,
        .refusal_count = trial->refusals.count,
        .memory = trial->last != NULL ? trial->last->memory : NULL,
        .now = trial->pool.now,
    };
    struct buf fast_text = { 0 }, plain_text = { 0 };
    size_t *threads = &trial->policy->match->tuning.threads, many = *threads;
    struct decision *fast, *plain;

    input.seed = rng_next(&trial->pool.rng);
    use_plain_matcher(cycle_cache_index(fresh));
    fast = cycle_run(trial->kept, &input);
    *threads = 1;
    plain = cycle_run(fresh, &input);
    *threads = many;
    describe(&fast_text, fast);
    describe(&plain_text, plain);
    assert_same_lines(span_of(buf_text(&fast_text)), span_of(buf_text(&plain_text)));
    trial->matches += fast->matches.count;
    decision_destroy(trial->last);
    trial->last = fast;
    check_and_renew_refusals(trial, input.requests);
    buf_free(&fast_text);
    buf_free(&plain_text);
    decision_destroy(plain);
    cycle_cache_destroy(fresh);
}

static void run_trial(struct trial *trial, uint64_t seed)
{
    random_pool_init(&trial->pool, seed, seed % 2 == 0);
    trial->policy = policy_create(trial->pool.config, trial->pool.store, NULL);
    trial->policy->match->tuning = random_tuning(&(struct rng){ ~seed });
    trial->kept = cycle_cache_create(trial->policy);
    trial->table = request_table_create();
    trial->last = NULL;
    for (int cycle = 0; cycle < CYCLES; cycle++) {
        compare_cycle(trial);
        (cycle % (NUDGES + 1) < NUDGES ? random_pool_nudge : random_pool_stir)(&trial->pool);
    }
    forget_refusals(trial);
    vec_free(&trial->refusals);
    vec_free(&trial->ids);
    decision_destroy(trial->last);
    request_table_destroy(trial->table);
    cycle_cache_destroy(trial->kept);
    policy_destroy(trial->policy);
    random_pool_free(&trial->pool);
}

UNIT_TEST(random_pools_get_the_plain_matchers_decisions)
{
    struct rng seeds = test_rng();
    struct trial trial = { 0 };

    for (int i = 0; i < POOLS; i++)
        run_trial(&trial, rng_next(&seeds));
    assert_in_range(trial.matches, POOLS * CYCLES, SIZE_MAX);
    assert_in_range(trial.backed_off, 1, SIZE_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_pools_get_the_plain_matchers_decisions),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
