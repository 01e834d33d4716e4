#include "classad/times.h"

#include <math.h>
#include <stdio.h>

#include "base/text.h"

enum {
    MINUTE = 60,
    HOUR = 60 * MINUTE,
    DAY = 24 * HOUR,
};

struct value value_local_time(int64_t epoch)
{
    time_t moment = epoch;
    struct tm local;

    if (localtime_r(&moment, &local) == NULL)
        return value_error();
    return (struct value){ .type = VALUE_ABSTIME,
                           .utc_offset = (int32_t)local.tm_gmtoff,
                           .integer = epoch };
}

bool abstime_fields(struct value time, struct tm *fields)
{
    time_t shifted;

    return !__builtin_add_overflow(time.integer, time.utc_offset, &shifted) &&
           gmtime_r(&shifted, fields) != NULL && fields->tm_year < INT32_MAX - 1900;
}

struct duration duration_of(double seconds)
{
    int64_t whole = 0;

    value_to_int(value_real(fabs(seconds)), &whole);
    return (struct duration){
        .negative = seconds < 0,
        .days = whole / DAY,
        .hours = (int)(whole % DAY / HOUR),
        .minutes = (int)(whole % HOUR / MINUTE),
        .seconds = (double)(whole % MINUTE) + (fabs(seconds) - floor(fabs(seconds))),
    };
}

static bool digits_at(const char *text, size_t count, int *number)
{
    *number = 0;
    for (size_t i = 0; i < count; i++) {
        if (!ascii_digit(text[i]))
            return false;
        *number = *number * 10 + text[i] - '0';
    }
    return true;
}

/* Cuts Z, +hhmm or +hh:mm off the end. */
static bool cut_zone(struct span *text, int32_t *offset)
{
    size_t len = text->len >= 3 && text->data[text->len - 3] == ':' ? 6 : 5;
    const char *zone;
    int hours, minutes;

    if (text->len > 1 && ascii_lower(text->data[text->len - 1]) == 'z') {
        text->len--;
        *offset = 0;
        return true;
    }
    if (text->len <= len)
        return false;
    zone = text->data + text->len - len;
    if ((zone[0] != '+' && zone[0] != '-') || !digits_at(zone + 1, 2, &hours) ||
        !digits_at(zone + len - 2, 2, &minutes))
        return false;
    text->len -= len;
    *offset = (zone[0] == '-' ? -1 : 1) * (hours * HOUR + minutes * MINUTE);
    return true;
}

static struct span from_next_digit(struct span text)
{
    while (text.len > 0 && !ascii_digit(text.data[0]))
        text = span_after(text, 1);
    return text;
}

bool abstime_parse(const char *text, struct value *time)
{
    struct span rest = span_trim(span_of(text));
    struct tm fields = { .tm_mon = 1 };
    int *const places[] = { &fields.tm_year, &fields.tm_mon, &fields.tm_mday,
                            &fields.tm_hour, &fields.tm_min, &fields.tm_sec };
    int32_t offset = 0;
    bool has_zone = cut_zone(&rest, &offset);
    int64_t as_utc;

    for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
        size_t width = i == 0 ? 4 : 2;

        rest = from_next_digit(rest);
        if (rest.len < width && i == 0)
            return false;
        if (rest.len < width)
            break;
        digits_at(rest.data, width, places[i]); /* "3-" is 3 */
        rest = span_after(rest, width);
    }
    fields.tm_year -= 1900;
    fields.tm_mon -= 1;
    as_utc = timegm(&fields);
    if (!has_zone)
        offset = value_local_time(as_utc).utc_offset;
    *time =
        (struct value){ .type = VALUE_ABSTIME, .utc_offset = offset, .integer = as_utc - offset };
    return from_next_digit(rest).len == 0;
}

static bool cut_last(struct span *text, const char *choices)
{
    if (text->len == 0 || strchr(choices, text->data[text->len - 1]) == NULL)
        return false;
    *text = span_trim((struct span){ text->data, text->len - 1 });
    return true;
}

/* Cuts a number, which may have no digits at all, off the end. */
static double cut_number(struct span *text, bool with_fraction)
{
    size_t start = text->len;
    char *digits;
    double number;

    while (start > 0 &&
           (ascii_digit(text->data[start - 1]) || (with_fraction && text->data[start - 1] == '.')))
        with_fraction &= text->data[--start] != '.';
    digits = span_dup(span_after(*text, start));
    number = strtod(digits, NULL);
    free(digits);
    *text = span_trim((struct span){ text->data, start });
    return number;
}

bool reltime_parse(const char *text, double *seconds)
{
    static const struct {
        const char *marks;
        int seconds;
    } units[] = { { "mM:", MINUTE }, { "hH:", HOUR }, { "dD+", DAY } };
    struct span rest = span_trim(span_of(text));

    cut_last(&rest, "sS");
    *seconds = cut_number(&rest, true);
    for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
        if (cut_last(&rest, units[i].marks))
            *seconds += cut_number(&rest, false) * units[i].seconds;
    }
    if (cut_last(&rest, "-"))
        *seconds = -*seconds;
    return rest.len == 0;
}

static void print_abstime(struct buf *out, struct value time)
{
    int64_t minutes = llabs(time.utc_offset) / MINUTE;
    char text[64] = "";
    struct tm fields;

    if (abstime_fields(time, &fields))
        strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%S", &fields);
    buf_printf(out, "%s%c%02d:%02d", text, time.utc_offset > 0 ? '+' : '-', (int)(minutes / 60),
               (int)(minutes % 60));
}

static void print_reltime(struct buf *out, struct duration duration)
{
    if (duration.negative)
        buf_putc(out, '-');
    if (duration.days > 0)
        buf_printf(out, "%lld+", (long long)duration.days);
    if (duration.days > 0 || duration.hours > 0)
        buf_printf(out, "%02d:", duration.hours);
    if (duration.days > 0 || duration.hours > 0 || duration.minutes > 0)
        buf_printf(out, "%02d:", duration.minutes);
    buf_printf(out, "%02g", duration.seconds);
}

void time_print(struct buf *out, struct value time)
{
    if (time.type == VALUE_ABSTIME)
        print_abstime(out, time);
    else
        print_reltime(out, duration_of(time.real));
}
