#include "t/lib/ads.h"

#include <math.h>
#include <stdio.h>

#include "classad/eval.h"
#include "classad/picker.h"
#include "classad/preparsed.h"

static struct ad_store *store;

static int open_store(__attribute__((unused)) void **state)
{
    store = ad_store_create();
    return 0;
}

static int close_store(__attribute__((unused)) void **state)
{
    destroy_empty_store(store);
    return 0;
}

static void assert_lines(const struct ad *ad, const char *lines)
{
    struct buf text = { 0 };

    ad_print_exact(&text, ad, NULL);
    assert_string_equal(buf_text(&text), lines);
    buf_free(&text);
}

UNIT_TEST(equal_ads_share_everything_but_their_cells)
{
    const char *lines = "Cpus = 4\nStart = Cpus > 1\nSite = \"here\"\n";
    const struct ad *first = ad_of_lines(store, lines), *second = ad_of_lines(store, lines);
    struct ad_store_counts counts = ad_store_counts(store);

    assert_int_equal(counts.names, 3);
    assert_int_equal(counts.expressions, 2);
    assert_int_equal(counts.layouts, 1);
    assert_true(ad_equals(first, second));
    assert_int_not_equal(ad_serial(first), ad_serial(second));
    ad_release(first);
    ad_release(second);
}

UNIT_TEST(names_ignore_case_and_keep_their_spelling)
{
    const struct ad *upper = ad_of_lines(store, "START = 1\n");
    const struct ad *lower = ad_of_lines(store, "Start = 2\nx = 0\nsTaRt = 3\n");

    ad_release(upper); /* which brought the spelling that the key's text lives in */
    assert_int_equal(ad_int(lower, "start", 0), 3);
    assert_lines(lower, "Start = 3\nx = 0\n");
    ad_release(lower);
}

UNIT_TEST(a_child_inherits_and_overrides)
{
    const struct ad *cluster = ad_of_lines(store, "A = 1\nB = 2\nSum = A + B\n");
    const struct ad *job = ad_finish(with_lines(ad_begin_child(cluster), "B = 10\n"));

    ad_release(cluster);
    assert_int_equal(ad_int(job, "Sum", 0), 11);
    assert_int_equal(ad_count(job), 3);
    assert_lines(job, "A = 1\nSum = A + B\nB = 10\n");
    ad_release(job);
}

UNIT_TEST(a_fingerprint_is_not_used_again)
{
    const struct ad *ad = ad_of_lines(store, "A = \"one\"\n");
    uint64_t first = ad_fingerprint(ad, ad_key("A"));

    ad_release(ad);
    ad = ad_of_lines(store, "A = \"two\"\n");
    assert_int_not_equal(ad_fingerprint(ad, ad_key("a")), first);
    assert_int_equal(ad_fingerprint(ad, ad_key("B")), 0);
    ad_release(ad);
}

/* Any mix of lines, sets and unsets, with any ad to compare with, leaves each name's last value. */
UNIT_TEST(the_last_value_wins_however_an_ad_is_built)
{
    enum {
        NAMES = 24
    };
    struct rng rng = test_rng();
    const struct ad *previous = ad_of_lines(store, "");
    int64_t values[NAMES] = { 0 };

    for (int round = 0; round < 2000; round++) {
        bool copies = rng_below(&rng, 2);
        struct ad_builder *builder =
            copies ? ad_begin_copy(previous) : ad_begin_like(store, previous);
        char name[16], line[48];

        if (!copies)
            memset(values, 0, sizeof(values));
        for (size_t step = 0, steps = rng_below(&rng, 40); step < steps; step++) {
            size_t which = rng_below(&rng, 4) ? step % NAMES : rng_below(&rng, NAMES);
            uint64_t action = rng_below(&rng, 10);

            snprintf(name, sizeof(name), "%c%zu", rng_below(&rng, 8) ? 'a' : 'A', which);
            values[which] = action == 0 ? 0 : 1 + (int64_t)rng_below(&rng, 3);
            snprintf(line, sizeof(line), "%s = 0 + %d\n", name, (int)values[which]);
            if (action == 0)
                ad_unset(builder, name);
            else if (action < 4)
                ad_set_int(builder, name, values[which]);
            else
                with_lines(builder, line);
        }
        ad_release(previous);
        previous = ad_finish(builder);
        for (size_t which = 0; which < NAMES; which++) {
            snprintf(name, sizeof(name), "a%zu", which);
            assert_int_equal(ad_int(previous, name, 0), values[which]);
        }
    }
    ad_release(previous);
}

UNIT_TEST(decimals_read_as_strtod_reads_them)
{
    struct rng rng = test_rng();

    for (int i = 0; i < 50000; i++) {
        double size = pow(10, (double)rng_below(&rng, 12) - 3);
        const struct ad *ad;
        char line[64];

        snprintf(line, sizeof(line), "x = %.*f", 1 + (int)rng_below(&rng, 20),
                 (rng_fraction(&rng) - 0.5) * size);
        ad = ad_of_lines(store, line);
        if (ad_real(ad, "x", NAN) != strtod(line + strlen("x = "), NULL))
            fail_msg("%s", line);
        ad_release(ad);
    }
}

UNIT_TEST(any_number_or_string_survives_the_exact_form)
{
    struct rng rng = test_rng();

    for (int i = 0; i < 5000; i++) {
        struct ad_builder *builder = ad_begin(store);
        int64_t integer = (int64_t)rng_next(&rng) >> rng_below(&rng, 64);
        double real = ldexp(rng_fraction(&rng), (int)rng_below(&rng, 200) - 100);
        const struct ad *original, *copy;
        struct buf lines = { 0 };
        char text[8] = "";

        for (size_t at = 0; at < sizeof(text) - 1; at++)
            text[at] = (char)(rng_below(&rng, 2) ? "\\\"'\n\r 1"[rng_below(&rng, 7)]
                                                 : (int)(1 + rng_below(&rng, 255)));
        ad_set_int(builder, "i", integer);
        ad_set_real(builder, "r", real);
        ad_set_string(builder, text, text);
        original = ad_finish(builder);
        ad_print_exact(&lines, original, NULL);
        copy = ad_of_lines(store, lines.data);
        assert_int_equal(ad_int(copy, "i", 0), integer);
        assert_true(ad_real(copy, "r", -1) == real);
        assert_string_equal(ad_string(copy, text), text);
        ad_release(original);
        ad_release(copy);
        buf_free(&lines);
    }
}

UNIT_TEST(a_selection_from_a_number_survives_the_exact_form)
{
    const struct ad *ad = ad_of_lines(store, "x = 1 .a\n");

    assert_lines(ad, "x = 1 .a\n");
    ad_release(ad);
}

static void note_term(void *names, enum term_side side, const struct ad_name *name)
{
    buf_printf(names, "%s%s ", (const char *[]){ "", "my:", "target:" }[side], name->spelling);
}

UNIT_TEST(an_expression_says_what_it_may_read)
{
    static const struct {
        const char *text, *names;
        unsigned reads;
    } cases[] = {
        { "MY.a + other.b > c", "my:a target:b c ", 0 },
        { "time() - CurrentTime", "CurrentTime ", READS_CLOCK },
        { "TARGET[x]", "TARGET x ", READS_UNKNOWN },
        { "random(2) || userMap(a, b)", "a b ", READS_RANDOM | READS_HOST },
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        const struct expr *expr = expr_parse(store, span_of(cases[i].text), SYNTAX_NEW, NULL);
        struct buf names = { 0 };

        assert_int_equal(term_reads(expr_term(expr), note_term, &names), cases[i].reads);
        assert_string_equal(buf_text(&names), cases[i].names);
        buf_free(&names);
        expr_release(expr);
    }
}

static void note_lookup(void *names, const struct ad_view *view, struct ad_key key)
{
    buf_printf(names, "%s:%s ", view->count > 0 ? "slot" : "job", key.text);
}

UNIT_TEST(bindings_hide_attributes_and_a_watcher_hears_every_lookup)
{
    const struct ad *slot =
        ad_of_lines(store, "Cpus = 8\nFits = eval(\"Wants\") <= Cpus || time()\n");
    const struct ad *job = ad_of_lines(store, "Wants = 4\n");
    struct ad_binding left = { ad_key("CPUS"), value_int(2) };
    struct ad_view my = { slot, &left, 1, NULL }, target = { .ad = job };
    struct evaluator *ev = evaluator_create();
    struct buf names = { 0 };

    evaluator_set_time(ev, 0);
    assert_true(value_is_true(eval_attr(ev, "Fits", slot, job)));
    evaluator_watch(ev, note_lookup, &names);
    assert_false(value_is_true(eval_key(ev, ad_key("Fits"), &my, &target)));
    assert_string_equal(buf_text(&names), "slot:Fits slot:Wants job:Wants slot:Cpus ");
    assert_int_equal(evaluator_reads(ev), READS_CLOCK);
    buf_free(&names);
    evaluator_destroy(ev);
    ad_release(slot);
    ad_release(job);
}

UNIT_TEST(every_form_reads_back_what_it_wrote)
{
    const struct ad *ad = ad_of_lines(store, "B = true\nE = a < b && \"<&>\" is c\nL = { "
                                             "1,\"x\\\"y\",[ q = {  } ] }\n'odd name' = error\n"
                                             "R = 0.25\nS = \"C:\\\\dir \303\251\"\nT = "
                                             "\"ends\\\\\"\nU = undefined\nW = real(\"INF\")\n");

    for (enum ad_form form = FORM_LONG; form <= FORM_XML; form++) {
        struct ad_writer writer = { .form = form }, rewriter = { .form = FORM_NEW };
        struct buf text = { 0 }, original = { 0 }, copy = { 0 };
        advec ads = { 0 };

        ad_writer_add(&writer, &text, ad, NULL);
        ad_writer_add(&writer, &text, ad, NULL);
        ad_writer_end(&writer, &text);
        assert_int_equal(ad_text_load(store, span_of(text.data), "t", FORM_AUTO, &ads, NULL), 0);
        assert_int_equal(ads.count, 2);
        ad_writer_add(&rewriter, &original, ad, NULL);
        rewriter.written = 0;
        ad_writer_add(&rewriter, &copy, ads.items[1], NULL);
        assert_string_equal(copy.data, original.data);
        advec_free(&ads);
        buf_free(&text);
        buf_free(&original);
        buf_free(&copy);
    }
    ad_release(ad);
}

UNIT_TEST(a_fault_in_any_form_names_its_line)
{
    static const char *const cases[][2] = {
        { "A = 1\n\nB = 2\nC = (\n", "f:4: C: syntax error" },
        { "A = 1\nnonsense\n", "f:2: expected Name = expression" },
        { "[ A = 1;\n  B = 1 + ; ]", "f:2: B: syntax error" },
        { "[ A = 1 ]\n[ B = 2", "f:2: expected a name or ]" },
        { "[\n{\"A\": 1},\n{\"B\":\n oops}]", "f:4: bad JSON" },
        { "[{\"A\": [\"/Expr(1},{2)/\"]}]", "f:1: A: syntax error" },
        { "<classads>\n<c>\n<a n=\"A\"><i>x y</i></a></c></classads>", "f:3: A: syntax error" },
        { "<classads>\n<c>\n</classads>", "f:3: bad XML" },
    };

    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct allot_err err;
        advec ads = { 0 };

        assert_int_equal(ad_text_load(store, span_of(cases[i][0]), "f", FORM_AUTO, &ads, &err), -1);
        assert_contains(err.text, cases[i][1]);
        advec_free(&ads);
    }
}

static const struct ad *random_ad(struct rng *rng, struct ad_builder *builder)
{
    static const char *const lines[] = { "A = 1\n",    "a = \"x\"\n", "B = A + 1\n", "C = 2.5\n",
                                         "D = true\n", "E = 0\n",     "F = 0\n" };

    for (uint64_t left = rng_below(rng, 6); left > 0; left--)
        with_lines(builder, lines[rng_below(rng, ARRAY_SIZE(lines))]);
    return ad_finish(builder);
}

UNIT_TEST(a_picker_finds_what_a_lookup_does)
{
    const struct ad_key keys[] = { ad_key("A"), ad_key("b"), ad_key("C"), ad_key("D"),
                                   ad_key("G") };
    struct ad_picker *picker = ad_picker_create(keys, ARRAY_SIZE(keys));
    struct rng rng = test_rng();

    for (int round = 0; round < 2000; round++) {
        const struct ad *parent = random_ad(&rng, ad_begin(store));
        const struct ad *ad =
            random_ad(&rng, round % 2 == 0 ? ad_begin_child(parent) : ad_begin(store));

        ad_pick(picker, ad);
        for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
            struct ad_attr picked = { 0 }, found = { 0 };

            assert_int_equal(ad_picked(picker, i, &picked), ad_find(ad, keys[i], &found));
            assert_ptr_equal(picked.name, found.name);
            assert_ptr_equal(picked.expr, found.expr);
            assert_int_equal(ad_picked_fingerprint(picker, i), ad_fingerprint(ad, keys[i]));
        }
        ad_release(ad);
        ad_release(parent);
    }
    ad_picker_destroy(picker);
}

UNIT_TEST(changes_are_found_only_between_ads_with_the_same_names)
{
    const struct ad *before = ad_of_lines(store, "A = 1\nB = \"x\"\nC = A\n");
    const struct ad *after = ad_of_lines(store, "A = 2\nB = \"x\"\nC = B\n");
    const struct ad *shorter = ad_of_lines(store, "A = 3\nB = \"x\"\n"), *changes;
    struct ad_builder *builder = ad_begin(store);

    assert_false(ad_set_changes(builder, shorter, before));
    assert_true(ad_set_changes(builder, after, before));
    ad_release(before);
    ad_release(after);
    ad_release(shorter);
    changes = ad_finish(builder);
    assert_lines(changes, "A = 2\nC = B\n");
    ad_release(changes);
}

UNIT_TEST(preparsed_lines_read_as_others_do_and_cost_the_store_no_names)
{
    const char *lines = "A = 2\n'odd = name' = [ x = a; Y = X ].y * size({ A, \"s\", MY.A })\n";
    char *both = xasprintf("#%*s\n%s\n#%*s\nB = (\n", LOOP_PARSES_BYTES_MAX, "=(", lines,
                           LOOP_PARSES_BYTES_MAX, "");
    struct preparsed *preparsed = preparsed_create();
    struct ad_builder *builder = ad_begin(store);
    struct evaluator *ev = evaluator_create();
    struct span text = span_of(both);
    struct allot_err err;
    const struct ad *ad;
    size_t line = 0;

    for (struct span rest = text; rest.len > 0;)
        preparsed_add_next_line(preparsed, &rest);
    ad_store_use_preparsed(store, preparsed);
    assert_int_equal(ad_set_lines(builder, &text, SYNTAX_NEW, &line, &err), 1);
    assert_int_equal(ad_set_lines(builder, &text, SYNTAX_NEW, &line, &err), -1);
    assert_string_equal(err.text, "B: syntax error at the end: expected a value");
    ad_store_use_preparsed(store, NULL);
    preparsed_destroy(preparsed);
    free(both);

    ad = ad_finish(builder);
    assert_lines(ad, lines);
    assert_int_equal(eval_attr(ev, "odd = name", ad, NULL).integer, 6);
    assert_int_equal(ad_store_counts(store).names, 2);
    evaluator_destroy(ev);
    ad_release(ad);
}

#define IN_STORE(test) cmocka_unit_test_setup_teardown(test, open_store, close_store)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_STORE(equal_ads_share_everything_but_their_cells),
        IN_STORE(names_ignore_case_and_keep_their_spelling),
        IN_STORE(a_child_inherits_and_overrides),
        IN_STORE(a_fingerprint_is_not_used_again),
        IN_STORE(the_last_value_wins_however_an_ad_is_built),
        IN_STORE(decimals_read_as_strtod_reads_them),
        IN_STORE(any_number_or_string_survives_the_exact_form),
        IN_STORE(a_selection_from_a_number_survives_the_exact_form),
        IN_STORE(an_expression_says_what_it_may_read),
        IN_STORE(bindings_hide_attributes_and_a_watcher_hears_every_lookup),
        IN_STORE(every_form_reads_back_what_it_wrote),
        IN_STORE(a_fault_in_any_form_names_its_line),
        IN_STORE(a_picker_finds_what_a_lookup_does),
        IN_STORE(changes_are_found_only_between_ads_with_the_same_names),
        IN_STORE(preparsed_lines_read_as_others_do_and_cost_the_store_no_names),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
