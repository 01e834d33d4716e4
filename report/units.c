#include "report/units.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void print_two_digits(struct buf *out, char before, int64_t number)
{
    buf_add(out, (char[]){ before, (char)('0' + number / 10), (char)('0' + number % 10) }, 3);
}

/* A large pool's status has tens of thousands of these, and printf is slow. */
void duration_print(struct buf *out, int64_t seconds)
{
    if (seconds < 0 || seconds >= 10 * DAY_S) {
        buf_printf(out, "%3" PRId64 "+%02d:%02d:%02d", seconds / DAY_S,
                   (int)(seconds % DAY_S / HOUR_S), (int)(seconds % HOUR_S / MINUTE_S),
                   (int)(seconds % MINUTE_S));
        return;
    }
    buf_add(out, (char[]){ ' ', ' ', (char)('0' + seconds / DAY_S) }, 3);
    print_two_digits(out, '+', seconds % DAY_S / HOUR_S);
    print_two_digits(out, ':', seconds % HOUR_S / MINUTE_S);
    print_two_digits(out, ':', seconds % MINUTE_S);
}

/* False, with a placeholder written, for a time that no calendar holds. */
static bool split_date(struct buf *out, int64_t epoch, struct tm *date)
{
    time_t when = epoch;

    if (epoch >= 0 && localtime_r(&when, date) != NULL)
        return true;
    buf_puts(out, "    ???    ");
    return false;
}

void date_print(struct buf *out, int64_t epoch)
{
    struct tm date;

    if (split_date(out, epoch, &date))
        buf_printf(out, "%2d/%-2d %02d:%02d", date.tm_mon + 1, date.tm_mday, date.tm_hour,
                   date.tm_min);
}

void date_print_with_year(struct buf *out, int64_t epoch)
{
    struct tm date;

    if (split_date(out, epoch, &date))
        buf_printf(out, "%2d/%02d/%-4ld %02d:%02d", date.tm_mon + 1, date.tm_mday,
                   date.tm_year + 1900L, date.tm_hour, date.tm_min);
}

void moment_print(struct buf *out, int64_t epoch)
{
    char text[64];
    struct tm date;

    if (split_date(out, epoch, &date))
        buf_add(out, text, strftime(text, sizeof(text), "%F %T %Z", &date));
}

void size_print(struct buf *out, double bytes)
{
    static const char *const units[] = { "B ", "KB", "MB", "GB", "TB" };
    size_t unit = 0;

    for (; bytes > 1024 && unit + 1 < ARRAY_SIZE(units); unit++)
        bytes /= 1024;
    buf_printf(out, "%.1f %s", bytes, units[unit]);
}

void number_print(struct buf *out, double number, int decimals)
{
    char *plain = xasprintf("%.*f", decimals, number);
    size_t sign = plain[0] == '-', end = sign + strspn(plain + sign, "0123456789");

    for (size_t i = 0; plain[i] != '\0'; i++) {
        if (i > sign && i < end && (end - i) % 3 == 0)
            buf_putc(out, ',');
        buf_putc(out, plain[i]);
    }
    free(plain);
}
