/* What is learnt from the run times of jobs, and what is then expected. */
#include "t/lib/unit.h"

#include <stdio.h>

#include "pool/run_times.h"
#include "report/units.h"

static const struct job_profile narrow = { "ann@x", .cores = 1, .memory = 2000 };
static const struct job_profile wide = { "ann@x", .cores = 8, .memory = 16000 };

static void learn(struct run_time_table *table, struct job_profile job, int count, double run_s)
{
    for (int i = 0; i < count; i++)
        run_times_learn(table, &job, run_s);
}

static struct time_spread left(const struct run_time_table *table, struct job_profile job,
                               double age_s)
{
    struct run_time_estimate estimate = run_times_estimate(table, &job);

    return run_time_left(&estimate, age_s);
}

static int64_t median(const struct run_time_table *table, struct job_profile job, double age_s)
{
    struct time_spread spread = left(table, job, age_s);

    return (int64_t)time_spread_median(&spread);
}

UNIT_TEST(each_kind_has_its_own_run_time_and_recent_jobs_count_most)
{
    struct run_time_table table = { 0 };
    struct job_profile rounded = narrow;

    for (int i = 0; i < 20; i++) {
        learn(&table, narrow, 1, 10 * MINUTE_S);
        learn(&table, wide, 1, 10 * HOUR_S);
    }
    rounded.memory = 2048;
    assert_in_range(median(&table, rounded, 0), 7 * MINUTE_S, 14 * MINUTE_S);
    assert_in_range(median(&table, wide, 0), 7 * HOUR_S, 14 * HOUR_S);
    learn(&table, narrow, 10, 2 * DAY_S);
    assert_in_range(median(&table, narrow, 0), DAY_S, 3 * DAY_S);
    run_times_free(&table);
}

UNIT_TEST(a_job_that_has_outlived_the_short_ones_is_taken_for_a_long_one)
{
    struct run_time_table table = { 0 };

    for (int i = 0; i < 10; i++) {
        learn(&table, narrow, 1, DAY_S);
        learn(&table, narrow, 4, 30);
    }
    assert_in_range(median(&table, narrow, 0), 1, 2 * MINUTE_S);
    assert_in_range(median(&table, narrow, HOUR_S), 18 * HOUR_S, 32 * HOUR_S);
    assert_in_range(median(&table, narrow, 20 * HOUR_S), HOUR_S, 12 * HOUR_S);
    assert_in_range(median(&table, narrow, 10 * DAY_S), DAY_S, 30 * DAY_S);
    run_times_free(&table);
}

UNIT_TEST(only_a_stated_time_or_the_submitters_own_jobs_are_a_basis)
{
    struct run_time_table table = { 0 };
    struct job_profile stranger = { "bob@x", .cores = 1 };

    learn(&table, narrow, 1, HOUR_S);
    assert_true(run_times_estimate(&table, &wide).has_basis);
    assert_false(run_times_estimate(&table, &stranger).has_basis);
    stranger.stated_s = 60;
    assert_true(run_times_estimate(NULL, &stranger).has_basis);
    run_times_free(&table);
}

static double any_size(struct rng *rng)
{
    static const double odd[] = { 0, -5, 1e300 };

    return rng_below(rng, 8) == 0 ? odd[rng_below(rng, ARRAY_SIZE(odd))]
                                  : (double)rng_below(rng, UINT64_C(2) << rng_below(rng, 26));
}

UNIT_TEST(whatever_is_learnt_what_is_left_is_ordered_finite_and_within_a_stated_time)
{
    struct rng rng = test_rng();
    struct run_time_table table = { 0 };

    for (int i = 0; i < 20000; i++) {
        struct job_profile job = { "ann@x", any_size(&rng), any_size(&rng), any_size(&rng) };
        double age_s = (double)rng_below(&rng, 100 * DAY_S);
        struct time_spread spread = left(&table, job, age_s);

        for (size_t q = 0; q < RUN_TIME_QUANTILES; q++)
            assert_true(spread.s[q] >= (q > 0 ? spread.s[q - 1] : 1) && spread.s[q] < 1e9);
        assert_true(job.stated_s <= age_s ||
                    spread.s[RUN_TIME_QUANTILES - 1] <= job.stated_s - age_s);
        learn(&table, job, 1, any_size(&rng));
    }
    assert_int_equal(run_times_of(&table, "ann@x")->count, 1 + RUN_TIME_KINDS_MAX);
    run_times_free(&table);
}

UNIT_TEST(the_submitter_that_was_seen_longest_ago_makes_way)
{
    struct run_time_table table = { 0 };
    char name[32];

    for (int i = 0; i < RUN_TIME_SUBMITTERS_MAX; i++) {
        snprintf(name, sizeof(name), "u%d@x", i);
        learn(&table, narrow, 1, 100);
        learn(&table, (struct job_profile){ .submitter = name }, 1, 100);
    }
    assert_int_equal(map_count(&table.submitters), RUN_TIME_SUBMITTERS_MAX);
    assert_true(map_has(&table.submitters, "ann@x"));
    assert_false(map_has(&table.submitters, "u0@x"));
    run_times_free(&table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_kind_has_its_own_run_time_and_recent_jobs_count_most),
        cmocka_unit_test(a_job_that_has_outlived_the_short_ones_is_taken_for_a_long_one),
        cmocka_unit_test(only_a_stated_time_or_the_submitters_own_jobs_are_a_basis),
        cmocka_unit_test(
            whatever_is_learnt_what_is_left_is_ordered_finite_and_within_a_stated_time),
        cmocka_unit_test(the_submitter_that_was_seen_longest_ago_makes_way),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
