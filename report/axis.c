#include "report/axis.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "report/units.h"

enum {
    VALUE_TICKS_MAX = 6,
    TIME_TICKS_MAX = 9,
    MONTH_S = 30 * DAY_S, /* roughly */
};

/* The least of 1, 2, 5, 10, 20 and so on, or of their tenths, that is at least `least`. */
static double round_step(double least)
{
    double power = pow(10, floor(log10(least)));

    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static void label_value(struct tick *tick, double value, double end, bool is_percent)
{
    static const char *const suffixes[] = { "", "k", "M", "G", "T" };
    size_t suffix = 0;

    for (; !is_percent && end >= 10000 && suffix + 1 < ARRAY_SIZE(suffixes); suffix++) {
        value /= 1000;
        end /= 1000;
    }
    snprintf(tick->label, sizeof(tick->label), "%g%s", is_percent ? 100 * value : value,
             is_percent  ? " %"
             : value > 0 ? suffixes[suffix]
                         : "");
}

double axis_of_values(tickvec *ticks, double largest, bool is_percent)
{
    const double rounding = 1e-9;
    double reach = largest > rounding && largest < 1e300 ? largest : 1;
    double step = round_step(reach / VALUE_TICKS_MAX);
    int count = (int)ceil(reach / step - rounding);

    for (int i = 0; i <= count; i++) {
        struct tick tick = { .at = (double)i / count };

        label_value(&tick, i * step, count * step, is_percent);
        vec_push(ticks, tick);
    }
    return count * step;
}

/* 0 if even two weeks would make too many ticks. */
static int64_t time_step(int64_t seconds)
{
    static const int64_t steps[] = { MINUTE_S,      2 * MINUTE_S, 5 * MINUTE_S, 15 * MINUTE_S,
                                     30 * MINUTE_S, HOUR_S,       3 * HOUR_S,   6 * HOUR_S,
                                     12 * HOUR_S,   DAY_S,        2 * DAY_S,    4 * DAY_S,
                                     7 * DAY_S,     14 * DAY_S };

    for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
        if (seconds <= steps[i] * TIME_TICKS_MAX)
            return steps[i];
    }
    return 0;
}

static int month_step(int64_t seconds)
{
    double months = (double)seconds / MONTH_S / TIME_TICKS_MAX;

    return months <= 1 ? 1 : months <= 3 ? 3 : months <= 6 ? 6 : 12 * (int)ceil(months / 12);
}

static void label_date(struct tick *tick, const struct tm *date, bool by_month)
{
    if (by_month)
        strftime(tick->label, sizeof(tick->label), "%b %Y", date);
    else if (date->tm_hour == 0 && date->tm_min == 0)
        strftime(tick->label, sizeof(tick->label), "%b %e", date);
    else
        strftime(tick->label, sizeof(tick->label), "%H:%M", date);
}

/* It counts on the calendar, so that ticks stay on round local times across a change of zone. */
void axis_of_dates(tickvec *ticks, int64_t from, int64_t to)
{
    int minutes = (int)(time_step(to - from) / MINUTE_S);
    int months = minutes == 0 ? month_step(to - from) : 0;
    time_t when = from;
    struct tm first;

    if (localtime_r(&when, &first) == NULL)
        return;
    first = (struct tm){ .tm_year = first.tm_year,
                         .tm_mon = months > 0 ? 0 : first.tm_mon,
                         .tm_mday = months > 0 ? 1 : first.tm_mday,
                         .tm_isdst = -1 };
    for (int i = 0; when <= to && when != -1; i++) {
        struct tm date = first;
        struct tick tick;

        date.tm_min += i * minutes;
        date.tm_mon += i * months;
        when = mktime(&date);
        tick.at = (double)(when - from) / (double)(to - from);
        label_date(&tick, &date, months > 0);
        if (when >= from && when <= to)
            vec_push(ticks, tick);
    }
}

void axis_of_elapsed_time(tickvec *ticks, int64_t seconds)
{
    int64_t step = time_step(seconds), unit;

    if (step == 0)
        step = DAY_S * (int64_t)round_step((double)seconds / DAY_S / TIME_TICKS_MAX);
    unit = step >= DAY_S ? DAY_S : step >= HOUR_S ? HOUR_S : MINUTE_S;
    for (int64_t at = 0; at <= seconds; at += step) {
        struct tick tick = { .at = (double)at / (double)seconds };

        snprintf(tick.label, sizeof(tick.label), "%" PRId64 " %s", at / unit,
                 unit == DAY_S    ? "d"
                 : unit == HOUR_S ? "h"
                                  : "min");
        vec_push(ticks, tick);
    }
}
