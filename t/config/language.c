/* The configuration language, its limits, and the table of knobs. */
#include "t/lib/unit.h"

#include "base/spelling.h"
#include "config/inspect.h"

static void assert_value_in(const char *subsystems, const char *text, const char *expected)
{
    struct config *config = config_create(subsystems);
    struct allot_err err = { "" };
    const char *value = NULL;

    if (config_read_text(config, text, "site", &err) < 0 ||
        config_expand(config, "A", &value, &err) < 0)
        fail_msg("%s", err.text);
    assert_string_equal(value != NULL ? value : "", expected);
    config_destroy(config);
}

static void assert_value(const char *text, const char *expected)
{
    assert_value_in(NULL, text, expected);
}

static void assert_refused(const char *text, const char *cause)
{
    struct config *config = config_create(NULL);
    struct allot_err err = { "" };
    const char *value;

    assert_true(config_read_text(config, text, "site", &err) < 0 ||
                config_validate(config, &err) < 0 || config_expand(config, "A", &value, &err) < 0);
    assert_contains(err.text, cause);
    config_destroy(config);
}

/* In `format`, # stands for the number of the repeat and < for the one before. */
static void assert_lines_refused(const char *first, const char *format, int count,
                                 const char *cause)
{
    struct buf text = { 0 };

    buf_puts(&text, first);
    for (int i = 1; i <= count; i++) {
        for (const char *c = format; *c != '\0'; c++) {
            if (*c == '#' || *c == '<')
                buf_printf(&text, "%d", i - (*c == '<'));
            else
                buf_putc(&text, *c);
        }
    }
    assert_refused(buf_text(&text), cause);
    buf_free(&text);
}

UNIT_TEST(what_is_no_reference_stays_text)
{
    assert_value("B = 1\nA = $(U:a-b) $( B) $FOO(B) $$(B) $$($(B)) $(B",
                 "$(U:a-b) $( B) $FOO(B) $$(B) $$(1) $(B");
    assert_value("B = $(DOLLAR)(C)\nC = 1\nA = $(B)", "$(C)");
}

UNIT_TEST(defaults_nest)
{
    assert_value("A = $(U:$(V:$(W:deep)))", "deep");
    assert_value("U = top\nA = $(U:$(V:$(W:deep)))", "top");
}

UNIT_TEST(function_arguments_may_hold_references_and_commas)
{
    assert_value("N = 2\nA = $INT(max({$(N), 7}) + 1,%03d) $CHOICE($(N), a, b, c)", "008 c");
    assert_value("A = 3\nA = $INT(A,%d%%)", "3%");
}

UNIT_TEST(paths_come_apart)
{
    assert_value("F = \"/a/b/c.tar.gz\"\nA = $Fdd(F) $Fpb(F) $Fdn(F) $Fw(F)",
                 "a/b/ /a/b b/c.tar \\a\\b\\c.tar.gz");
    assert_value("A = [$Fx(.bashrc)$Fp(plain)$Fd(plain)] $Fn(.bashrc)", "[] .bashrc");
}

UNIT_TEST(a_format_takes_one_value_of_its_own_type)
{
    assert_refused("A = $INT(1,%s)", "site:1: A: the format does not suit");
    assert_refused("A = $INT(1,%d%n)", "the format does not suit");
    assert_refused("A = $REAL(1,%999999999f)", "the format does not suit");
    assert_refused("A = $STRING(x,%s%s)", "the format does not suit");
}

UNIT_TEST(random_values_are_in_range_and_stay_put)
{
    for (int round = 0; round < 50; round++) {
        struct config *config = config_create(NULL);
        const char *first;

        assert_int_equal(config_read_text(config, "A = $RANDOM_INTEGER(-2,5,3)$RANDOM_CHOICE(x,y)",
                                          "site", NULL),
                         0);
        first = config_string(config, "A");
        assert_contains("-2x -2y 1x 1y 4x 4y", first);
        assert_ptr_equal(config_string(config, "A"), first);
        config_destroy(config);
    }
}

UNIT_TEST(the_first_prefix_that_is_set_wins)
{
    const char *text = "A = plain\nCOLLECTOR.A = $(A) collector\nSCHEDD.A = schedd";

    assert_value_in("NEGOTIATOR COLLECTOR SCHEDD", text, "plain collector");
    assert_value_in("STARTD", text, "plain");
    assert_value_in("STARTD", "if $(IsStartd)\nA = node\nendif", "node");
}

UNIT_TEST(names_come_without_the_programs_prefix)
{
    struct config *config = config_create("NEGOTIATOR");
    strvec names;

    assert_int_equal(
        config_read_text(config, "X = 1\nnegotiator.X = 2\nSCHEDD.Y = 3", "site", NULL), 0);
    names = config_names(config);
    assert_int_equal(names.count, 2);
    assert_string_equal(names.items[0], "X");
    assert_string_equal(names.items[1], "SCHEDD.Y");
    assert_string_equal(config_origin(config, "x"), "site:2");
    strvec_free(&names);
    config_destroy(config);
}

UNIT_TEST(a_skipped_block_is_not_read_as_statements)
{
    assert_value("if false\nB @=end\nendif\n@end\nelse\nA = yes\nendif", "yes");
}

UNIT_TEST(templates_take_arguments)
{
    assert_value(
        "BIG = x > 1\nuse POLICY : Want_Hold_If(BIG, 7, too big, by far)\nA = $(WANT_HOLD_REASON)",
        "ifThenElse(x > 1, \"too big, by far\", UNDEFINED)");
    assert_refused("\nuse POLICY : Want_Hold_If(BIG)",
                   "site:2 (use POLICY:Want_Hold_If): the template needs");
}

UNIT_TEST(faults_name_the_line_and_the_cause)
{
    assert_refused("A = 1 \\\n 2\nstray words", "site:3: expected NAME = VALUE");
    assert_refused("A-B = 1", "site:1: a name has only");
    assert_refused("\nif true\nA = 1", "site:2: this `if` has no `endif`");
    assert_refused("else", "site:1: `else` has no `if`");
    assert_refused("if true\nelse\nelif true\nendif", "site:3: `elif` comes after `else`");
    assert_refused("if FOO\nendif", "site:1: \"FOO\" is neither true nor false");
    assert_refused("if version > 9\nendif", "a version is compared as in");
    assert_refused("A @=end\nx", "site:1: the block has no closing @end");
    assert_refused("use ROLE : King", "site:1: there is no template ROLE:King");
    assert_refused("B = 7\nerror : stop at $(B)", "site:2: stop at 7");
    assert_refused("include : /dev/null", "`include` is not allowed here");
    assert_refused("A = $CHOICE(3, a, b)", "site:1: A: the index is outside the list");
}

UNIT_TEST(knobs_are_checked_against_their_rows)
{
    assert_refused("DEFAULT_JOB_MAX_RETRIES = many",
                   "site:1: DEFAULT_JOB_MAX_RETRIES: expected a whole number");
    assert_refused("DEFAULT_JOB_MAX_RETRIES = -1", "from 0 to");
    assert_refused("SUBMIT_ALLOW_GETENV = perhaps", "expected true or false");
    assert_refused("SUBMIT_REQUIREMENT_x = 1 +", "site:1: SUBMIT_REQUIREMENT_x: syntax error");
}

UNIT_TEST(a_number_may_be_an_expression_and_if_empty_is_the_default)
{
    struct config *config = config_create(NULL);

    assert_int_equal(
        config_read_text(config, "DEFAULT_JOB_MAX_RETRIES = 2 * $(MINUTE)", "site", NULL), 0);
    assert_int_equal(config_int(config, "DEFAULT_JOB_MAX_RETRIES"), 120);
    assert_int_equal(config_read_text(config, "DEFAULT_JOB_MAX_RETRIES =", "site", NULL), 0);
    assert_int_equal(config_int(config, "DEFAULT_JOB_MAX_RETRIES"), 2);
    assert_false(config_is_set(config, "DEFAULT_JOB_MAX_RETRIES"));
    config_destroy(config);
}

UNIT_TEST(the_hosts_name_follows_its_knobs)
{
    assert_value(
        "NETWORK_HOSTNAME = wn1\nDEFAULT_DOMAIN_NAME = example.org\nA = $(HOSTNAME) $(UID_DOMAIN)",
        "wn1 wn1.example.org");
    assert_value("COUNT_HYPERTHREAD_CPUS = false\nB = $(DETECTED_CPUS) == "
                 "$(DETECTED_PHYSICAL_CPUS)\nA = $EVAL(B)",
                 "true");
}

UNIT_TEST(each_limit_is_named)
{
    assert_refused("A = $(B)\nB = $(A)", "limit of 200; does this refer to itself?");
    assert_lines_refused("A = x\n", "A = $(A)$(A)\n", 30, "limit of 4 MiB");
    assert_lines_refused("A = $(B40)\nB0 = x\n", "B# = $(B<)$(B<)\n", 40, "limit of");
    assert_lines_refused("A = $(B40)\n", "B# = $(B<)$(B<)\n", 40, "limit of 256 MiB");
    assert_lines_refused("", "if true\n", 65, "site:65: `if` nests past the limit of 64");
    assert_lines_refused("A = ", "$(", 200000, "limit of 256 MiB");
    assert_lines_refused("A = ", "xxxxxxxxxx \\\n", 400000,
                         "site:1: the line is longer than the limit");
    assert_refused("SUBMIT_TEMPLATE_x = use TEMPLATE : x\nuse TEMPLATE : x",
                   "nest past the limit of 20");
}

/* Copying the list at each line would pass the limit on work many times over. */
UNIT_TEST(a_list_built_line_by_line_takes_linear_work)
{
    struct config *config = config_create(NULL);
    struct buf text = { 0 };

    for (int i = 0; i < 30000; i++)
        buf_puts(&text, "A = $(A) group_name\n");
    assert_int_equal(config_read_text(config, buf_text(&text), "site", NULL), 0);
    assert_int_equal(strlen(config_string(config, "A")), 30000 * strlen(" group_name"));
    buf_free(&text);
    config_destroy(config);
}

UNIT_TEST(the_closest_row_is_found)
{
    assert_string_equal(knob_find("submit_requirement_names")->name, "SUBMIT_REQUIREMENT_NAMES");
    assert_string_equal(knob_find("SUBMIT_REQUIREMENT_a_b")->name, "SUBMIT_REQUIREMENT_<name>");
    assert_string_equal(knob_find("SUBMIT_REQUIREMENT_a_REASON")->name,
                        "SUBMIT_REQUIREMENT_<name>_REASON");
    assert_null(knob_find("SUBMIT_REQUIREMENT_"));
}

UNIT_TEST(every_row_is_its_own_has_help_and_a_valid_default)
{
    struct config *config = config_create(NULL);
    const struct knob_section *section;
    struct allot_err err;

    for (size_t i = 0; (section = knob_section_at(i)) != NULL; i++) {
        for (const struct knob *knob = section->knobs; knob < section->knobs + section->count;
             knob++) {
            if (knob_find(knob->name) != knob)
                fail_msg("%s is hidden by another row", knob->name);
            if (!text_ends(knob->help, "."))
                fail_msg("the help of %s is not whole sentences", knob->name);
            if (config_validate_knob(config, knob->name, &err) < 0)
                fail_msg("%s", err.text);
        }
    }
    config_destroy(config);
}

static const char *nearest(const char *typed)
{
    static const char *const known[] = { "START", "STARTD_EXPRS", "STARTD_ATTRS", "RANK" };
    struct spelling spelling = { .typed = typed };

    for (size_t i = 0; i < ARRAY_SIZE(known); i++)
        spelling_consider(&spelling, known[i]);
    return spelling.nearest != NULL ? spelling.nearest : "none";
}

UNIT_TEST(a_slip_is_near_and_another_word_is_not)
{
    assert_string_equal(nearest("start_attrs"), "STARTD_ATTRS");
    assert_string_equal(nearest("STRAT"), "START");
    assert_string_equal(nearest("BANK"), "none");
    assert_string_equal(nearest("SUBMIT_ATTRS"), "none");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_no_reference_stays_text),
        cmocka_unit_test(defaults_nest),
        cmocka_unit_test(function_arguments_may_hold_references_and_commas),
        cmocka_unit_test(paths_come_apart),
        cmocka_unit_test(a_format_takes_one_value_of_its_own_type),
        cmocka_unit_test(random_values_are_in_range_and_stay_put),
        cmocka_unit_test(the_first_prefix_that_is_set_wins),
        cmocka_unit_test(names_come_without_the_programs_prefix),
        cmocka_unit_test(a_skipped_block_is_not_read_as_statements),
        cmocka_unit_test(templates_take_arguments),
        cmocka_unit_test(faults_name_the_line_and_the_cause),
        cmocka_unit_test(knobs_are_checked_against_their_rows),
        cmocka_unit_test(a_number_may_be_an_expression_and_if_empty_is_the_default),
        cmocka_unit_test(the_hosts_name_follows_its_knobs),
        cmocka_unit_test(each_limit_is_named),
        cmocka_unit_test(a_list_built_line_by_line_takes_linear_work),
        cmocka_unit_test(the_closest_row_is_found),
        cmocka_unit_test(every_row_is_its_own_has_help_and_a_valid_default),
        cmocka_unit_test(a_slip_is_near_and_another_word_is_not),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
