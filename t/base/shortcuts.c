/* Code that stands in for a slower library call must give what that call gives. */
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/decimal.h"
#include "base/hash.h"
#include "t/lib/unit.h"

enum {
    TRIALS = 100000
};

/* Of every size, with many ties, and many neighbours of a power of ten. */
static double random_real(struct rng *rng)
{
    double power = pow(10, (double)rng_below(rng, 24) - 6), sign = rng_below(rng, 2) ? 1 : -1;

    switch (rng_below(rng, 4)) {
    case 0:
        return sign * nextafter(power, (double)rng_below(rng, 3) * power);
    case 1:
        return sign * ldexp((double)rng_below(rng, 1000), -(int)rng_below(rng, 20));
    case 2:
        return sign * (double)rng_below(rng, 100000) / 1000;
    default:
        return sign * ldexp((double)rng_next(rng), -64) * power;
    }
}

UNIT_TEST(decimals_are_those_of_printf)
{
    struct rng rng = test_rng();
    struct buf ours = { 0 }, theirs = { 0 };
    size_t printed = 0;

    for (int i = 0; i < TRIALS; i++) {
        int64_t integer = i == 0 ? INT64_MIN : (int64_t)rng_next(&rng) >> rng_below(&rng, 64);
        int decimals = (int)rng_below(&rng, 22);
        double real = random_real(&rng);

        buf_truncate(&ours, 0);
        buf_truncate(&theirs, 0);
        if (decimal_print_16_digits(&ours, real)) {
            buf_printf(&theirs, "%.16G", real);
            buf_puts(&theirs, strchr(theirs.data, '.') == NULL ? ".0" : "");
            printed++;
        }
        if (decimal_print_fixed(&ours, real, decimals)) {
            buf_printf(&theirs, "%.*f", decimals, real);
            printed++;
        }
        decimal_print(&ours, integer, 0);
        buf_printf(&theirs, "%" PRId64, integer);
        assert_string_equal(ours.data, theirs.data);
    }
    assert_in_range(printed, TRIALS, 2 * TRIALS - 1);
    assert_false(decimal_print_fixed(&ours, NAN, 3) || decimal_print_16_digits(&ours, INFINITY));
    buf_free(&ours);
    buf_free(&theirs);
}

UNIT_TEST(a_folded_hash_ignores_the_case_of_letters_and_nothing_else)
{
    struct rng rng = test_rng();
    char text[300], other[sizeof(text)];

    for (int i = 0; i < TRIALS / 10; i++) {
        size_t len = 1 + rng_below(&rng, i % 2 ? 20 : sizeof(text)), at = rng_below(&rng, len);

        for (size_t byte = 0; byte < len; byte++)
            text[byte] = other[byte] = (char)(1 + rng_below(&rng, 255));
        other[at] ^= 'a' ^ 'A';
        assert_int_equal(hash_folded(text, len) == hash_folded(other, len),
                         isalpha((unsigned char)text[at]) != 0);
    }
    assert_int_not_equal(hash_folded("aaaaaaaaaa", 9), hash_folded("aaaaaaaaaa", 10));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decimals_are_those_of_printf),
        cmocka_unit_test(a_folded_hash_ignores_the_case_of_letters_and_nothing_else),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
