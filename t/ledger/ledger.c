#include "t/ledger/decisions.h"

#include "accountant/change.h"

static double priority_of(const struct ledger *ledger, const char *name)
{
    return ledger_find(ledger, name)->account.real_priority;
}

static int change(struct ledger *ledger, enum change_kind kind, const char *name, double value,
                  struct allot_err *err)
{
    return ledger_apply(ledger, &(struct ledger_change){ kind, name, value }, err);
}

UNIT_TEST(priority_goes_half_way_to_the_use_in_one_halflife)
{
    struct ledger *ledger = ledger_create(HOUR_S);

    record_use(ledger, 0, 40, 0);
    record_use(ledger, HOUR_S, 0, 0);
    assert_near(priority_of(ledger, ANN), 20.25);
    ledger_advance(ledger, 2 * HOUR_S);
    assert_near(priority_of(ledger, ANN), 10.125);
    ledger_advance(ledger, DAY_S);
    assert_near(priority_of(ledger, ANN), REAL_PRIORITY_MIN);
    assert_near(priority_of(ledger, BOB), REAL_PRIORITY_MIN);
    ledger_destroy(ledger);
}

UNIT_TEST(how_often_cycles_run_changes_nothing)
{
    struct ledger *often = ledger_create(DAY_S), *once = ledger_create(DAY_S);
    struct rng rng = test_rng();
    int64_t now = MIDNIGHT;

    record_use(once, now, 8, 3);
    for (int i = 0; i < 1000; i++) {
        record_use(often, now, 8, 3);
        now += (int64_t)rng_below(&rng, 300);
    }
    ledger_advance(often, now);
    ledger_advance(once, now);
    assert_near(priority_of(often, ANN), priority_of(once, ANN));
    assert_near(ledger_find(often, ANN)->weight_seconds, 8.0 * (double)(now - MIDNIGHT));
    ledger_destroy(often);
    ledger_destroy(once);
}

UNIT_TEST(a_step_of_the_clock_is_no_time)
{
    struct ledger *ledger = ledger_create(HOUR_S);

    record_use(ledger, MIDNIGHT, 40, 0);
    ledger_advance(ledger, MIDNIGHT - DAY_S);
    ledger_set_clock(ledger, MIDNIGHT + 365 * DAY_S);
    assert_near(priority_of(ledger, ANN), REAL_PRIORITY_MIN);
    ledger_advance(ledger, MIDNIGHT + 365 * DAY_S + 10);
    assert_near(ledger_find(ledger, ANN)->weight_seconds, 400);
    ledger_destroy(ledger);
}

UNIT_TEST(a_group_is_charged_for_its_subtree_against_its_pledge)
{
    struct ledger *ledger = ledger_create(HOUR_S);

    record_use(ledger, MIDNIGHT, 30, 70);
    assert_near(ledger_find(ledger, "A")->rate.benchmark, 30 * PER_CORE);
    assert_near(ledger_find(ledger, "a")->held.weight, 0);
    assert_near(ledger_find(ledger, "a")->rate.owed, 40);
    assert_near(ledger_find(ledger, "a")->rate.delivered, 30);
    assert_near(ledger_find(ledger, "b")->rate.delivered, 60);
    assert_near(ledger_find(ledger, ROOT_GROUP)->rate.cores, 100);
    ledger_destroy(ledger);
}

UNIT_TEST(a_trial_decision_charges_nobody_for_its_matches)
{
    struct ledger *ledger = ledger_create(HOUR_S);
    struct eviction victim = { .submitter = BOB, .weight = 2 };
    struct match match = {
        .submitter = ANN, .weight = 8, .cores = 8, .victims = &victim, .victim_count = 1
    };

    record_use(ledger, MIDNIGHT, 30, 5);
    ledger_undo_matches(ledger, &(struct decision){ .matches = { &match, 1, 0 } });
    assert_near(ledger_find(ledger, ANN)->held.weight, 22);
    assert_near(ledger_find(ledger, "a")->rate.delivered, 22);
    assert_near(ledger_find(ledger, "b")->rate.weight, 7);
    ledger_destroy(ledger);
}

UNIT_TEST(the_next_cycle_gets_what_was_set_and_what_the_last_one_left)
{
    struct ledger *ledger = ledger_create(HOUR_S);
    struct accounts *accounts;

    assert_int_equal(change(ledger, CHANGE_FACTOR, ANN, 5, NULL), 0);
    record_use(ledger, MIDNIGHT, 1, 1);
    assert_int_equal(change(ledger, CHANGE_CEILING, BOB, 12, NULL), 0);
    assert_int_equal(change(ledger, CHANGE_FLOOR, BOB, 3, NULL), 0);
    assert_int_equal(change(ledger, CHANGE_PAUSE, "A.MC", 0, NULL), 0);
    accounts = ledger_accounts(ledger);
    assert_near(accounts_read_submitter(accounts, ANN).factor, 5);
    assert_near(accounts_read_submitter(accounts, BOB).factor, 20);
    assert_near(accounts_read_submitter(accounts, BOB).ceiling, 12);
    assert_near(accounts_read_submitter(accounts, BOB).floor, 3);
    assert_near(accounts_read_group(accounts, "a").debt, 7);
    assert_true(accounts_read_group(accounts, "a.mc").paused);
    assert_false(accounts->paused);
    accounts_destroy(accounts);
    ledger_destroy(ledger);
}

UNIT_TEST(a_senseless_change_is_refused_and_leaves_no_account)
{
    static const struct {
        struct ledger_change change;
        const char *complaint;
    } cases[] = {
        { { CHANGE_FACTOR, "new@lab.example", 0.5 }, "from 1 to" },
        { { CHANGE_PRIORITY, "new@lab.example", NAN }, "from 0 to" },
        { { CHANGE_FACTOR, "ann", 5 }, "user@domain" },
        { { CHANGE_FACTOR, "two words@lab.example", 5 }, "no space" },
        { { CHANGE_CEILING, "a", 5 }, "only for submitters" },
        { { CHANGE_PAUSE, ANN, 0 }, "only for groups" },
        { { CHANGE_DELETE, "new@lab.example", 0 }, "has no account" },
    };
    struct ledger *ledger = ledger_create(HOUR_S);
    struct allot_err err;

    record_use(ledger, MIDNIGHT, 1, 1);
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        assert_int_equal(ledger_apply(ledger, &cases[i].change, &err), -1);
        assert_contains(err.text, cases[i].complaint);
    }
    assert_int_equal(map_count(ledger_submitters(ledger)), 2);
    ledger_destroy(ledger);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(priority_goes_half_way_to_the_use_in_one_halflife),
        cmocka_unit_test(how_often_cycles_run_changes_nothing),
        cmocka_unit_test(a_step_of_the_clock_is_no_time),
        cmocka_unit_test(a_group_is_charged_for_its_subtree_against_its_pledge),
        cmocka_unit_test(a_trial_decision_charges_nobody_for_its_matches),
        cmocka_unit_test(the_next_cycle_gets_what_was_set_and_what_the_last_one_left),
        cmocka_unit_test(a_senseless_change_is_refused_and_leaves_no_account),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
