#include "base/decimal.h"

#include <float.h>
#include <math.h>

enum {
    DECIMALS_MAX = 19, /* 10 to that power fills 64 bits */
};

/* Where %G needs no exponent. None of these doubles lies below the power that it stands for. */
static const double powers_of_ten[] = {
    1e-4, 1e-3, 1e-2, 1e-1, 1e0,  1e1,  1e2,  1e3,  1e4,  1e5,
    1e6,  1e7,  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15
};

/* Writes backwards from `end`, and returns the start. One division gives two digits. */
static char *write_digits(char *end, uint64_t number)
{
    for (; number >= 100; number /= 100) {
        unsigned pair = (unsigned)(number % 100);

        *--end = (char)('0' + pair % 10);
        *--end = (char)('0' + pair / 10);
    }
    *--end = (char)('0' + number % 10);
    if (number >= 10)
        *--end = (char)('0' + number / 10);
    return end;
}

void decimal_print(struct buf *out, int64_t scaled, int decimals)
{
    char text[sizeof("-09223372036854775808")], *end = text + sizeof(text);
    char *start = write_digits(end, scaled < 0 ? -(uint64_t)scaled : (uint64_t)scaled);

    while (end - start <= decimals)
        *--start = '0';
    if (scaled < 0)
        *--start = '-';
    buf_add(out, start, (size_t)(end - start - decimals));
    if (decimals > 0) {
        buf_putc(out, '.');
        buf_add(out, end - decimals, (size_t)decimals);
    }
}

static bool is_everyday(double real)
{
    return fabs(real) >= powers_of_ten[0] &&
           fabs(real) < powers_of_ten[ARRAY_SIZE(powers_of_ten) - 1];
}

/* The magnitude times 10 to the `decimals`, rounded exactly, with a tie going to the even. */
static unsigned __int128 scale(double real, int decimals)
{
    int exponent;
    uint64_t mantissa = (uint64_t)(frexp(fabs(real), &exponent) * 0x1p53), power = 1;
    int shift = DBL_MANT_DIG - exponent;
    unsigned __int128 product, half = (unsigned __int128)1 << (shift - 1);

    while (decimals-- > 0)
        power *= 10;
    product = (unsigned __int128)mantissa * power;
    return (product + half - 1 + (product >> shift & 1)) >> shift;
}

bool decimal_print_fixed(struct buf *out, double real, int decimals)
{
    unsigned __int128 scaled;

    if ((real != 0 && !is_everyday(real)) || decimals > DECIMALS_MAX ||
        (scaled = scale(real, decimals)) > INT64_MAX)
        return false;
    if (signbit(real))
        buf_putc(out, '-');
    decimal_print(out, (int64_t)scaled, decimals);
    return true;
}

bool decimal_print_16_digits(struct buf *out, double real)
{
    int decimals = DECIMALS_MAX;
    int64_t scaled;

    if (!is_everyday(real))
        return false;
    for (const double *power = powers_of_ten + 1; fabs(real) >= *power; power++)
        decimals--;
    scaled = (int64_t)scale(real, decimals);
    for (; decimals > 4 && scaled % 10000 == 0; decimals -= 4)
        scaled /= 10000;
    for (; decimals > 1 && scaled % 10 == 0; decimals--)
        scaled /= 10;
    decimal_print(out, real < 0 ? -scaled : scaled, decimals);
    return true;
}
