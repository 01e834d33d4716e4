/* Whole cycles must decide the same with the fast matcher and old caches as with neither. */
#include "negotiator/cycle.h"
#include "t/lib/unit.h"
#include "t/match/plain.h"
#include "t/match/random_pool.h"

enum {
    POOLS = 100,
    CYCLES = 4,
};

static void describe(struct buf *out, const struct decision *decision)
{
    buf_truncate(out, 0);
    vec_foreach (match, &decision->matches) {
        buf_printf(out, JOB_ID_FORMAT " %s %g", JOB_ID_ARGS(match->job), match->slot_name,
                   match->weight);
        for (size_t i = 0; i < match->victim_count; i++)
            buf_printf(out, " evicts %s", match->victims[i].slot_name);
        buf_putc(out, '\n');
    }
    vec_foreach (outcome, &decision->outcomes) {
        if (outcome->reason != NULL)
            buf_printf(out, JOB_ID_FORMAT " waits: %d\n", JOB_ID_ARGS(outcome->first),
                       outcome->reason->kind);
    }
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

/* Returns the number of matches. */
static size_t compare_cycle(struct random_pool *pool, const struct policy *policy,
                            struct cycle_memory *kept)
{
    struct cycle_memory *fresh = cycle_memory_create(policy);
    struct cycle_input input = { .snapshot = slot_table_snapshot(pool->table), .now = pool->now };
    struct buf fast_text = { 0 }, plain_text = { 0 };
    struct decision *fast, *plain;
    requestvec requests = { 0 };
    size_t matches;

    vec_foreach (job, &pool->jobs) {
        struct job_id id = { (int32_t)ad_int(*job, "ClusterId", 0),
                             (int32_t)ad_int(*job, "ProcId", 0) };

        vec_push(&requests, (struct request){ *job, id, 1, .protocol = CLAIM_ANY });
    }
    input.requests = requests.items;
    input.request_count = requests.count;
    input.seed = rng_next(&pool->rng);
    cycle_memory_on_new_match_index(fresh, use_plain_matcher);
    fast = cycle_run(kept, &input);
    plain = cycle_run(fresh, &input);
    describe(&fast_text, fast);
    describe(&plain_text, plain);
    assert_same_lines(span_of(buf_text(&fast_text)), span_of(buf_text(&plain_text)));
    matches = fast->matches.count;
    buf_free(&fast_text);
    buf_free(&plain_text);
    decision_destroy(fast);
    decision_destroy(plain);
    vec_free(&requests);
    cycle_memory_destroy(fresh);
    return matches;
}

UNIT_TEST(random_pools_get_the_plain_matchers_decisions)
{
    struct rng seeds = test_rng();
    size_t matches = 0;

    for (int i = 0; i < POOLS; i++) {
        struct random_pool pool;
        struct policy *policy;
        struct cycle_memory *kept;

        random_pool_init(&pool, rng_next(&seeds));
        policy = policy_create(pool.config, pool.store, NULL);
        kept = cycle_memory_create(policy);
        for (int cycle = 0; cycle < CYCLES; cycle++) {
            matches += compare_cycle(&pool, policy, kept);
            random_pool_stir(&pool);
        }
        cycle_memory_destroy(kept);
        policy_destroy(policy);
        random_pool_free(&pool);
    }
    assert_in_range(matches, POOLS * CYCLES, SIZE_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_pools_get_the_plain_matchers_decisions),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
