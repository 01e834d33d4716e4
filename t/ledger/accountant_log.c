#include "t/ledger/decisions.h"

#include "accountant/accountant_log.h"

static const char sample[] = "107 3 CreationTimestamp 1000\n"
                             "101 Accountant. * *\n"
                             "103 Accountant. LastUpdateTime 5000\n"
                             "101 Customer.gone@lab.example * *\n"
                             "101 Customer.a * *\n"
                             "101 Resource.slot1@wn1@<192.0.2.1:9618> * *\n"
                             "103 Resource.slot1@wn1@<192.0.2.1:9618> RemoteUser \"ann\"\n"
                             "105 \n"
                             "101 Customer.ann@lab.example * *\n"
                             "103 Customer.ann@lab.example Priority 3.0\n"
                             "103 Customer.ann@lab.example Priority 6.400000000000000E+01\n"
                             "103 Customer.ann@lab.example PriorityFactor 20.0\n"
                             "103 Customer.ann@lab.example Ceiling 12\n"
                             "103 Customer.ann@lab.example Floor 4\n"
                             "104 Customer.ann@lab.example Floor\n"
                             "103 Customer.ann@lab.example AccumulatedUsage 900.0\n"
                             "102 Customer.gone@lab.example\n"
                             "106 #a comment\n"
                             "105 \n"
                             "103 Customer.ann@lab.example PriorityFactor 9";

static void assert_has_sample(const struct ledger *ledger, double real_priority)
{
    const struct ledger_entry *ann = ledger_find(ledger, "ann@lab.example");

    assert_near(ann->account.real_priority, real_priority);
    assert_near(ann->account.factor, 20);
    assert_near(ann->account.ceiling, 12);
    assert_near(ann->account.floor, 0);
    assert_near(ann->weight_seconds, 900);
    assert_true(ledger_find(ledger, "a")->is_group);
    assert_null(ledger_find(ledger, "gone@lab.example"));
}

UNIT_TEST(the_last_committed_values_are_taken_and_aged)
{
    struct ledger *ledger = ledger_create(HOUR_S);

    ledger_advance(ledger, 5000 + 2 * HOUR_S);
    assert_int_equal(accountant_log_import(ledger, span_of(sample), "log", NULL), 2);
    assert_has_sample(ledger, 16);
    ledger_destroy(ledger);
}

UNIT_TEST(a_log_saved_on_windows_reads_the_same)
{
    struct ledger *ledger = ledger_create(HOUR_S);
    struct span rest = span_of(sample), line;
    struct buf text = { 0 };

    buf_puts(&text, "\xef\xbb\xbf");
    while (span_next_line(&rest, &line))
        buf_printf(&text, "%.*s\r\n\r\n", SPAN_ARGS(line));
    assert_int_equal(accountant_log_import(ledger, span_of(buf_text(&text)), "log", NULL), 2);
    assert_has_sample(ledger, 64);
    buf_free(&text);
    ledger_destroy(ledger);
}

UNIT_TEST(an_export_reads_back)
{
    struct ledger *first = ledger_create(HOUR_S), *second = ledger_create(HOUR_S);
    struct buf text = { 0 };

    accountant_log_import(first, span_of(sample), "log", NULL);
    accountant_log_export(ledger_export_begin(first), &text);
    accountant_log_import(second, span_of(buf_text(&text)), "export", NULL);
    assert_has_sample(second, 64);
    assert_int_equal(ledger_clock(second), 5000);
    buf_free(&text);
    ledger_destroy(first);
    ledger_destroy(second);
}

UNIT_TEST(a_fault_names_its_line_and_changes_nothing)
{
    static const char *const cases[][2] = {
        { "101 Customer.a@b * *\nName = \"a\"\n", "log:2: expected an operation" },
        { "101 Customer.a@b * *\n103 Customer.a@b Priority high\n", "log:2: Priority is not a" },
        { "103 Customer.a@b Priority 1e300\n", "log:1: Priority is not a" },
        { "103 Customer.a@b\n", "log:1: the attribute's name is missing" },
        { "101 Customer.a\033@b * *\n", "log:1: a name has" },
        { "101 1.0 Job Machine\n", "log: it holds no account" },
    };
    struct ledger *ledger = ledger_create(HOUR_S);
    struct allot_err err;

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        assert_int_equal(accountant_log_import(ledger, span_of(cases[i][0]), "log", &err), -1);
        assert_contains(err.text, cases[i][1]);
    }
    assert_int_equal(map_count(ledger_submitters(ledger)), 0);
    ledger_destroy(ledger);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_last_committed_values_are_taken_and_aged),
        cmocka_unit_test(a_log_saved_on_windows_reads_the_same),
        cmocka_unit_test(an_export_reads_back),
        cmocka_unit_test(a_fault_names_its_line_and_changes_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
