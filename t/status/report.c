#include "t/lib/unit.h"

#include <expat.h>
#include <jansson.h>
#include <math.h>
#include <time.h>

#include "report/axis.h"
#include "report/chart.h"
#include "report/escape.h"
#include "report/table.h"
#include "report/units.h"

#define HOSTILE "=cmd|<b>\"x\",\033[2J\xff"

static const struct column columns[] = {
    { .heading = "Name", .key = "name", .link = "/why?a&b=" },
    { .heading = "Hours", .key = "hours", .type = COLUMN_NUMBER, .decimals = 1 },
    { .heading = "Met", .key = "met", .type = COLUMN_PERCENT },
};

static void assert_written(enum table_form form, const char *name, const char *expected)
{
    struct table *table = table_create(columns, ARRAY_SIZE(columns));
    struct buf out = { 0 };

    table_text(table, name);
    table_real(table, -1234.25);
    table_real(table, 0.5);
    table_text(table, "b");
    table_int(table, 2);
    table_real(table, NAN);
    table_write(table, form, &out);
    assert_contains(buf_text(&out), expected);
    buf_free(&out);
    table_destroy(table);
}

UNIT_TEST(text_is_aligned_by_characters_and_has_no_trailing_spaces)
{
    assert_written(TABLE_TEXT, "Göttingen",
                   "Name        Hours  Met\nGöttingen -1234.2 50 %\nb             2.0\n");
}

UNIT_TEST(hostile_text_stays_text_in_every_form)
{
    assert_written(TABLE_TEXT, HOSTILE, "=cmd|<b>\"x\",\\x1b[2J\xef\xbf\xbd -1234.2");
    assert_written(
        TABLE_CSV, HOSTILE,
        "name,hours,met\n\"'=cmd|<b>\"\"x\"\",\xef\xbf\xbd[2J\xef\xbf\xbd\",-1234.25,0.5\n"
        "b,2,\n");
    assert_written(
        TABLE_JSON, HOSTILE,
        "\"=cmd|<b>\\\"x\\\",\\u001b[2J\xef\xbf\xbd\", \"hours\": -1234.25, \"met\": 0.5");
    assert_written(TABLE_HTML, HOSTILE,
                   "<td><a href=\"/why?a&#38;b=%3Dcmd%7C%3Cb%3E%22x%22%2C%1B%5B2J%FF\">"
                   "=cmd|&#60;b&#62;&#34;x&#34;,");
    assert_written(TABLE_HTML, "a", ">-1,234.2<");
}

static void random_bytes(struct rng *rng, char *text, size_t size)
{
    for (size_t i = 0; i + 1 < size; i++)
        text[i] = (char)(1 + rng_below(rng, 255));
    text[size - 1] = '\0';
}

UNIT_TEST(any_bytes_make_valid_json)
{
    struct rng rng = test_rng();

    for (int i = 0; i < 2000; i++) {
        struct buf out = { 0 };
        char text[12];
        json_t *parsed;

        random_bytes(&rng, text, sizeof(text));
        escape_json(&out, text);
        parsed = json_loads(buf_text(&out), JSON_DECODE_ANY, NULL);
        assert_non_null(parsed);
        json_decref(parsed);
        buf_free(&out);
    }
}

static void assert_sound_svg(enum chart_width width, const struct chart *chart)
{
    XML_Parser parser = XML_ParserCreate("UTF-8");
    struct buf out = { 0 };

    chart_write(chart, width, &out);
    assert_int_equal(XML_Parse(parser, buf_text(&out), (int)out.len, 1), XML_STATUS_OK);
    assert_null(strstr(buf_text(&out), "<b>"));
    assert_null(strstr(buf_text(&out), "nan"));
    XML_ParserFree(parser);
    buf_free(&out);
}

UNIT_TEST(any_figures_and_names_make_sound_svg)
{
    enum {
        MOST = 12
    };
    static const double odd[] = { 0, 1, -3, 0.004, 1e12, NAN, INFINITY };
    struct rng rng = test_rng();

    for (int round = 0; round < 300; round++) {
        struct chart_series series[MOST];
        const char *categories[MOST];
        double values[MOST][MOST];
        char name[40];

        random_bytes(&rng, name, sizeof(name));
        for (size_t i = 0; i < MOST; i++) {
            for (size_t j = 0; j < MOST; j++)
                values[i][j] = odd[rng_below(&rng, 1 + (size_t)round % ARRAY_SIZE(odd))];
            categories[i] = i % 2 == 0 ? HOSTILE : name;
            series[i] = (struct chart_series){ categories[i], values[i],
                                               round % 3 == 0 ? (enum series_role)(i % 3) : 0 };
        }
        assert_sound_svg(round % 7 < 3 ? CHART_NARROW : CHART_WIDE,
                         &(struct chart){ .kind = (enum chart_kind)(round % 4),
                                          .title = HOSTILE,
                                          .series = series,
                                          .series_count = rng_below(&rng, MOST + 1),
                                          .points = rng_below(&rng, MOST + 1),
                                          .categories = categories,
                                          .start = 1767225600,
                                          .step_s = INT64_C(1) << rng_below(&rng, 26),
                                          .is_elapsed = round % 5 == 0 });
    }
}

UNIT_TEST(a_chart_cuts_no_name_and_counts_the_series_that_it_joins)
{
    enum {
        COUNT = 11
    };
    const char *const names[] = { "group_physics.experiment_atlas.production.multicore_first",
                                  "group_physics.experiment_atlas.production.multicore_second" };
    const double values[] = { 1, 2 };
    struct chart_series series[COUNT];
    struct buf out = { 0 };

    for (size_t i = 0; i < COUNT; i++)
        series[i] = (struct chart_series){ "one", values, SERIES_COLOURED };
    chart_write(&(struct chart){ CHART_STACKED_BARS, "Title", .series = series,
                                 .series_count = COUNT, .points = 2, .categories = names },
                CHART_NARROW, &out);
    assert_contains(buf_text(&out), "first</text>");
    assert_contains(buf_text(&out), "second</text>");
    assert_contains(buf_text(&out), ">4 others</text>");
    assert_contains(buf_text(&out), ">22</text>");
    buf_free(&out);
}

static void assert_ticks(tickvec *ticks, const char *expected)
{
    struct buf labels = { 0 };

    vec_foreach (tick, ticks)
        buf_printf(&labels, "%s|", tick->label);
    assert_string_equal(buf_text(&labels), expected);
    buf_free(&labels);
    vec_free(ticks);
}

UNIT_TEST(ticks_fall_on_round_numbers_and_local_dates)
{
    const int64_t new_year = 1767225600;
    tickvec ticks = { 0 };

    assert_true(axis_of_values(&ticks, 83000, false) == 100000);
    assert_ticks(&ticks, "0|20k|40k|60k|80k|100k|");
    axis_of_values(&ticks, 0.3, true);
    assert_ticks(&ticks, "0 %|5 %|10 %|15 %|20 %|25 %|30 %|");
    setenv("TZ", "CET-1", 1);
    tzset();
    axis_of_dates(&ticks, new_year - 8 * HOUR_S, new_year + 5 * HOUR_S);
    assert_ticks(&ticks, "18:00|21:00|Jan  1|03:00|06:00|");
    axis_of_dates(&ticks, new_year, new_year + 400 * DAY_S);
    assert_ticks(&ticks, "Apr 2026|Jul 2026|Oct 2026|Jan 2027|");
    axis_of_elapsed_time(&ticks, 13 * DAY_S);
    assert_ticks(&ticks, "0 d|2 d|4 d|6 d|8 d|10 d|12 d|");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_aligned_by_characters_and_has_no_trailing_spaces),
        cmocka_unit_test(hostile_text_stays_text_in_every_form),
        cmocka_unit_test(any_bytes_make_valid_json),
        cmocka_unit_test(any_figures_and_names_make_sound_svg),
        cmocka_unit_test(a_chart_cuts_no_name_and_counts_the_series_that_it_joins),
        cmocka_unit_test(ticks_fall_on_round_numbers_and_local_dates),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
