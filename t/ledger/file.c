#include "t/ledger/decisions.h"

#include "accountant/change.h"
#include "accountant/ledger_file.h"
#include "accountant/usage_history.h"
#include "base/file.h"
#include "pool/run_times.h"

struct fixture {
    char *dir;
    char *path;
    struct ledger *ledger;
    struct journal *journal;
    struct ledger_file *file;
    struct history *history;
};

static void open_at(struct fixture *fixture, int64_t now)
{
    struct allot_err err;

    fixture->ledger = ledger_create(HOUR_S);
    fixture->journal = journal_open(fixture->path, &ledger_schema, &err);
    assert_non_null(fixture->journal);
    fixture->file = ledger_file_open(fixture->journal, fixture->ledger, now, &err);
    if (fixture->file == NULL)
        fail_msg("%s", err.text);
}

static void close_unsaved(struct fixture *fixture)
{
    ledger_file_close(fixture->file);
    journal_close(fixture->journal);
    ledger_destroy(fixture->ledger);
}

static void restart_at(struct fixture *fixture, int64_t now)
{
    ledger_file_save(fixture->file, NULL, NULL);
    close_unsaved(fixture);
    open_at(fixture, now);
}

static int set_up(void **state)
{
    struct fixture *fixture = *state = xcalloc(1, sizeof(*fixture));

    fixture->dir = path_join(getenv("TMPDIR") != NULL ? getenv("TMPDIR") : "/tmp", "ledger.XXXXXX");
    assert_non_null(mkdtemp(fixture->dir));
    fixture->path = path_join(fixture->dir, "ledger.db");
    open_at(fixture, MIDNIGHT);
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;

    close_unsaved(fixture);
    history_destroy(fixture->history);
    dir_remove(fixture->dir, NULL);
    free(fixture->dir);
    free(fixture->path);
    free(fixture);
    return 0;
}

static struct store *saved(struct fixture *fixture)
{
    ledger_file_save(fixture->file, NULL, NULL);
    writer_finish(ledger_file_writer(fixture->file));
    return ledger_file_open_reader(fixture->path, NULL);
}

/* Valid until the next call. */
static const struct history_line *used(struct fixture *fixture, const char *name,
                                       struct history_query query)
{
    static const struct history_line nothing;
    struct store *store = saved(fixture);

    history_destroy(fixture->history);
    fixture->history = history_read(store, &query, NULL);
    store_close(store);
    vec_foreach (line, &fixture->history->lines) {
        if (strcmp(line->name, name) == 0)
            return line;
    }
    return &nothing;
}

#define EVER ((struct history_query){ 0 })

UNIT_TEST(a_restart_keeps_every_setting_and_charges_a_short_absence)
{
    struct fixture *fixture = *state;
    struct ledger *unbroken = ledger_create(HOUR_S);

    for (int64_t at = 0; at < 3; at++) {
        record_use(unbroken, MIDNIGHT + at * HOUR_S, 8, at == 0 ? 50 : 0);
        record_use(fixture->ledger, MIDNIGHT + at * HOUR_S, 8, at == 0 ? 50 : 0);
        ledger_file_save(fixture->file, NULL, NULL);
    }
    ledger_apply(fixture->ledger, &(struct ledger_change){ CHANGE_CEILING, ANN, 9 }, NULL);
    ledger_apply(fixture->ledger, &(struct ledger_change){ CHANGE_PAUSE, "a.mc", 0 }, NULL);
    ledger_advance(fixture->ledger, MIDNIGHT + 3 * HOUR_S);
    restart_at(fixture, MIDNIGHT + 3 * HOUR_S + MINUTE_S);
    ledger_advance(unbroken, MIDNIGHT + 3 * HOUR_S + MINUTE_S);
    map_foreach (item, ledger_submitters(unbroken)) {
        const struct ledger_entry *expected = item->value;
        const struct ledger_entry *loaded = ledger_find(fixture->ledger, expected->name);

        assert_near(loaded->account.real_priority, expected->account.real_priority);
        assert_near(loaded->account.factor, expected->account.factor);
        assert_near(loaded->weight_seconds, expected->weight_seconds);
        assert_int_equal(loaded->last_used, expected->last_used);
    }
    assert_near(ledger_find(fixture->ledger, ANN)->account.ceiling, 9);
    assert_near(ledger_find(fixture->ledger, "a")->standing.debt, 7);
    assert_true(ledger_find(fixture->ledger, "a.mc")->standing.paused);
    assert_near(used(fixture, "a", EVER)->sum.cores, 8 * (3 * HOUR_S + MINUTE_S));
    ledger_destroy(unbroken);
}

UNIT_TEST(a_long_absence_is_charged_only_as_long_as_jobs_can_outlive_the_daemon)
{
    struct fixture *fixture = *state;

    record_use(fixture->ledger, MIDNIGHT, 8, 0);
    restart_at(fixture, MIDNIGHT + 30 * DAY_S);
    assert_near(used(fixture, ANN, EVER)->sum.cores, 8 * LEDGER_ABSENCE_CHARGED_S);
    assert_near(ledger_find(fixture->ledger, ANN)->account.real_priority, REAL_PRIORITY_MIN);
}

UNIT_TEST(a_deleted_account_stays_deleted_and_its_history_stays)
{
    struct fixture *fixture = *state;

    record_use(fixture->ledger, MIDNIGHT, 8, 0);
    record_use(fixture->ledger, MIDNIGHT + 10, 0, 0);
    restart_at(fixture, MIDNIGHT + 10);
    ledger_apply(fixture->ledger, &(struct ledger_change){ CHANGE_DELETE, ANN, 0 }, NULL);
    restart_at(fixture, MIDNIGHT + 20);
    assert_null(ledger_find(fixture->ledger, ANN));
    assert_near(used(fixture, ANN, EVER)->sum.cores, 80);
}

UNIT_TEST(nothing_is_lost_when_the_clock_goes_back)
{
    struct fixture *fixture = *state;

    record_use(fixture->ledger, MIDNIGHT, 8, 0);
    ledger_advance(fixture->ledger, MIDNIGHT + 100);
    restart_at(fixture, MIDNIGHT - DAY_S);
    ledger_advance(fixture->ledger, MIDNIGHT - DAY_S + 50);
    assert_near(used(fixture, ANN, EVER)->sum.cores, 8 * 150);
}

UNIT_TEST(a_clock_that_was_ahead_for_a_moment_spoils_no_report)
{
    struct fixture *fixture = *state;

    record_use(fixture->ledger, MIDNIGHT, 1, 0);
    record_use(fixture->ledger, MIDNIGHT + HOUR_S, 8, 0);
    ledger_advance(fixture->ledger, MIDNIGHT + 2 * HOUR_S);
    ledger_set_clock(fixture->ledger, MIDNIGHT + 100 * DAY_S);
    ledger_advance(fixture->ledger, MIDNIGHT + 100 * DAY_S + 5);
    ledger_file_save(fixture->file, NULL, NULL);
    ledger_set_clock(fixture->ledger, MIDNIGHT + 2 * HOUR_S);
    assert_near(used(fixture, ANN, (struct history_query){ .since = MIDNIGHT + HOUR_S })->sum.cores,
                8 * HOUR_S);
    assert_int_equal(fixture->history->until, MIDNIGHT + 2 * HOUR_S);
}

UNIT_TEST(years_of_history_add_up_and_stay_small)
{
    struct fixture *fixture = *state;
    struct rng rng = test_rng();
    int64_t now = MIDNIGHT, middle = MIDNIGHT + 400 * DAY_S, rows = 0;
    double total = 0, first_part;
    struct store *store;

    for (int cycle = 0; now < MIDNIGHT + 2 * 365 * DAY_S; cycle++) {
        double cores = (double)rng_below(&rng, 40);
        int64_t seconds = (int64_t)rng_below(&rng, cycle % 2 == 0 ? 20 * DAY_S : 100);

        record_use(fixture->ledger, now, cores, 1);
        total += cores * (double)seconds;
        now += seconds;
        if (cycle % 10 == 0)
            ledger_file_save(fixture->file, NULL, NULL);
    }
    ledger_advance(fixture->ledger, now);
    assert_near(used(fixture, ANN, EVER)->sum.cores, total);
    assert_near(used(fixture, "a", EVER)->sum.benchmark, total * PER_CORE);
    assert_near(used(fixture, "a", EVER)->sum.gpus, total * GPUS_PER_CORE);
    assert_near(used(fixture, "a", EVER)->sum.pledged, 40 * (double)(now - MIDNIGHT));
    first_part = used(fixture, ANN, (struct history_query){ .until = middle + 1234 })->sum.cores;
    assert_near(used(fixture, ANN, (struct history_query){ .since = middle + 1234 })->sum.cores,
                total - first_part);
    store = saved(fixture);
    store_query_int(store, "SELECT count(*) FROM usage JOIN holder ON id = holder WHERE name = 'a'",
                    NULL, &rows, NULL);
    assert_in_range(rows, 1, (now - MIDNIGHT) / DAY_S + 36 * 24 + 7 * 60);
    store_close(store);
}

UNIT_TEST(a_series_gives_the_mean_of_each_step)
{
    struct fixture *fixture = *state;
    const struct history_line *line;

    record_use(fixture->ledger, MIDNIGHT, 10, 0);
    record_use(fixture->ledger, MIDNIGHT + 90 * MINUTE_S, 30, 0);
    ledger_advance(fixture->ledger, MIDNIGHT + 135 * MINUTE_S + 7);
    line = used(fixture, "a", (struct history_query){ .steps = 5 });
    assert_int_equal(fixture->history->step_s, HOUR_S);
    assert_int_equal(fixture->history->steps, 3);
    assert_near(line->cores[0], 10);
    assert_near(line->cores[1], 20);
    assert_near(line->cores[2], 30);
}

UNIT_TEST(a_background_job_is_corrected_in_history_and_not_in_fair_share)
{
    struct fixture *fixture = *state;
    struct correction correction = { ANN, 3, PER_CORE, MIDNIGHT, MIDNIGHT + 2 * DAY_S };

    record_use(fixture->ledger, MIDNIGHT, 1, 0);
    record_use(fixture->ledger, MIDNIGHT + 2 * DAY_S, 0, 0);
    ledger_correct(fixture->ledger, &correction);
    assert_near(used(fixture, ANN, (struct history_query){ .until = MIDNIGHT + DAY_S })->sum.cores,
                4 * DAY_S);
    assert_near(used(fixture, "a", EVER)->sum.benchmark, 4 * PER_CORE * 2 * DAY_S);
    assert_near(used(fixture, "a", EVER)->sum.weight, 2 * DAY_S);
    assert_near(ledger_find(fixture->ledger, ANN)->weight_seconds, 2 * DAY_S);
}

static double expected_run_s(struct fixture *fixture, const struct job_profile *job)
{
    struct run_time_estimate estimate = run_times_estimate(ledger_run_times(fixture->ledger), job);
    struct time_spread spread = run_time_left(&estimate, 0);

    return time_spread_mean(&spread);
}

UNIT_TEST(learned_run_times_outlast_restarts)
{
    struct fixture *fixture = *state;
    struct job_profile jobs[] = { { ANN, .cores = 1 },
                                  { ANN, .cores = 8 },
                                  { "new@x", .cores = 1 } };
    double before[ARRAY_SIZE(jobs)];

    for (int round = 0; round < 4; round++) {
        run_times_learn(ledger_run_times(fixture->ledger), &jobs[round % 2], 100 << 3 * round);
        for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
            before[i] = expected_run_s(fixture, &jobs[i]);
        restart_at(fixture, MIDNIGHT);
        for (size_t i = 0; i < ARRAY_SIZE(jobs); i++)
            assert_float_equal(expected_run_s(fixture, &jobs[i]) / before[i], 1, 0.01);
    }
    assert_int_equal(ledger_run_times(fixture->ledger)->serial, 4);
}

#define FILE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        FILE_TEST(a_restart_keeps_every_setting_and_charges_a_short_absence),
        FILE_TEST(a_long_absence_is_charged_only_as_long_as_jobs_can_outlive_the_daemon),
        FILE_TEST(a_deleted_account_stays_deleted_and_its_history_stays),
        FILE_TEST(nothing_is_lost_when_the_clock_goes_back),
        FILE_TEST(a_clock_that_was_ahead_for_a_moment_spoils_no_report),
        FILE_TEST(years_of_history_add_up_and_stay_small),
        FILE_TEST(learned_run_times_outlast_restarts),
        FILE_TEST(a_series_gives_the_mean_of_each_step),
        FILE_TEST(a_background_job_is_corrected_in_history_and_not_in_fair_share),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
