/* builtin_time.c - the clock that the caller gave, dates and durations. */
#include <inttypes.h>
#include <math.h>

#include "classad/builtin.h"
#include "classad/operators.h"
#include "classad/parser.h"
#include "classad/print.h"
#include "classad/times.h"

/* Numbers are epoch seconds. Anything else comes back as it is. */
static struct value as_time(struct value value)
{
    int64_t epoch;

    if (value.type == VALUE_BOOL || !value_to_int(value, &epoch))
        return value;
    return value_local_time(epoch);
}

/* Of an integer, a real or a relative time. */
static bool whole_seconds(struct value value, int64_t *seconds)
{
    return value.type != VALUE_BOOL &&
           value_to_int(value.type == VALUE_RELTIME ? value_real(value.real) : value, seconds);
}

struct value builtin_time(const struct builtin_call *call)
{
    return call->ev->now;
}

/* (time, seconds east of UTC). Only the parser reads a time from a string. */
struct value builtin_abstime(const struct builtin_call *call)
{
    struct value time = call->count > 0 ? call->args[0] : call->ev->now;
    int64_t epoch, offset = 0;

    if (call->count > 1 && !whole_seconds(call->args[1], &offset))
        return value_error();
    if (time.type == VALUE_ABSTIME || time.type == VALUE_STRING || time.type == VALUE_UNDEFINED)
        return time;
    if (!whole_seconds(time, &epoch))
        return value_error();
    time = value_local_time(epoch);
    if (call->count > 1 && time.type == VALUE_ABSTIME)
        time.utc_offset = (int32_t)offset;
    return time;
}

struct value builtin_reltime(const struct builtin_call *call)
{
    struct value time = call->args[0];
    double seconds = 0; /* what a computed string gives in HTCondor */

    if (time.type == VALUE_RELTIME || time.type == VALUE_UNDEFINED)
        return time;
    if (time.type == VALUE_BOOL || (time.type != VALUE_STRING && !convert_to_real(time, &seconds)))
        return value_error();
    return value_reltime(seconds);
}

struct value builtin_interval(const struct builtin_call *call)
{
    struct value seconds = builtin_int(call);
    struct duration parts;
    struct buf text = { 0 };

    if (seconds.type != VALUE_INT)
        return value_error();
    parts = duration_of((double)seconds.integer);
    buf_puts(&text, parts.negative ? "-" : "");
    if (parts.days > 0)
        buf_printf(&text, "%" PRId64 "+%02d:%02d:%02g", parts.days, parts.hours, parts.minutes,
                   parts.seconds);
    else if (parts.hours > 0)
        buf_printf(&text, "%d:%02d:%02g", parts.hours, parts.minutes, parts.seconds);
    else if (parts.minutes > 0)
        buf_printf(&text, "%d:%02g", parts.minutes, parts.seconds);
    else
        buf_printf(&text, "%g", parts.seconds);
    return string_from_buf(call->ev, &text);
}

static int field_of_record(struct evaluator *ev, const struct scope *record, const char *name)
{
    struct definition found;
    int64_t number = 0;

    if (scope_defines(record, ad_key(name), &found))
        value_to_int(found.term ? evaluate_nested(ev, found.term, found.scope) : found.value,
                     &number);
    return (int16_t)number;
}

/* From what splitTime() makes. */
static bool fields_of_record(struct evaluator *ev, const struct scope *record, struct tm *fields)
{
    *fields = (struct tm){
        .tm_year = field_of_record(ev, record, "Year") - 1900,
        .tm_mon = field_of_record(ev, record, "Month") - 1,
        .tm_mday = field_of_record(ev, record, "Day"),
        .tm_hour = field_of_record(ev, record, "Hours"),
        .tm_min = field_of_record(ev, record, "Minutes"),
        .tm_sec = field_of_record(ev, record, "Seconds"),
    };
    return timegm(fields) != -1;
}

struct value builtin_format_time(const struct builtin_call *call)
{
    struct value time = as_time(call->count > 0 ? call->args[0] : call->ev->now);
    struct value format = call->count > 1 ? call->args[1] : value_string("%c");
    char text[1024];
    struct tm fields;
    size_t len;

    if (format.type != VALUE_STRING ||
        !(time.type == VALUE_RECORD ? fields_of_record(call->ev, time.record, &fields)
                                    : time.type == VALUE_ABSTIME && abstime_fields(time, &fields)))
        return value_error();
    fields.tm_zone = NULL; /* %Z is then the local zone's name */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* strftime() reads no further arguments */
    len = strftime(text, sizeof(text), format.string, &fields);
#pragma GCC diagnostic pop
    return evaluator_string(call->ev, (struct span){ text, len });
}

/* The sign of a negative duration goes on its largest part. */
static void describe_duration(struct buf *text, struct duration parts)
{
    const char *sign = parts.negative ? "-" : "";
    bool has_hours = parts.days > 0 || parts.hours > 0;

    buf_printf(text, "[Type = \"RelativeTime\"; Days = %s%" PRId64 "; Hours = %s%d; Minutes = %s%d",
               sign, parts.days, parts.days > 0 ? "" : sign, parts.hours, has_hours ? "" : sign,
               parts.minutes);
    buf_printf(text, "; Seconds = %s", has_hours || parts.minutes > 0 ? "" : sign);
    value_print_exact(text, value_real(parts.seconds));
    buf_putc(text, ']');
}

struct value builtin_split_time(const struct builtin_call *call)
{
    struct value time = as_time(call->args[0]);
    const struct term *record;
    struct buf text = { 0 };
    struct tm fields;

    if (time.type == VALUE_RELTIME)
        describe_duration(&text, duration_of(time.real));
    else if (time.type == VALUE_ABSTIME && abstime_fields(time, &fields))
        buf_printf(&text,
                   "[Type = \"AbsoluteTime\"; Year = %d; Month = %d; Day = %d; Hours = %d; "
                   "Minutes = %d; Seconds = %d; Offset = %d]",
                   fields.tm_year + 1900, fields.tm_mon + 1, fields.tm_mday, fields.tm_hour,
                   fields.tm_min, fields.tm_sec, time.utc_offset);
    else
        return strict_failure(time, time);
    record = parse_expression(&call->ev->arena, span_of(text.data), SYNTAX_NEW, NULL);
    evaluator_spend(call->ev, text.len);
    buf_free(&text);
    return record != NULL ? evaluate_nested(call->ev, record, call->scope) : value_error();
}

struct value builtin_time_field(const struct builtin_call *call)
{
    struct value time = call->args[0];
    struct tm local;

    if (time.type == VALUE_RELTIME && call->variant >= FIELD_DAYS) {
        struct duration parts = duration_of(trunc(time.real));
        const double sizes[] = { (double)parts.days, parts.hours, parts.minutes, parts.seconds };
        int64_t size = 0;

        value_to_int(value_real(sizes[call->variant - FIELD_DAYS]), &size);
        return value_int(parts.negative ? -size : size);
    }
    if (time.type == VALUE_ABSTIME && call->variant != FIELD_DAYS &&
        abstime_fields(value_local_time(time.integer), &local)) {
        const int fields[] = {
            [FIELD_YEAR] = local.tm_year + 1900, [FIELD_MONTH] = local.tm_mon + 1,
            [FIELD_DAY_OF_YEAR] = local.tm_yday, [FIELD_DAY_OF_MONTH] = local.tm_mday,
            [FIELD_DAY_OF_WEEK] = local.tm_wday, [FIELD_HOURS] = local.tm_hour,
            [FIELD_MINUTES] = local.tm_min,      [FIELD_SECONDS] = local.tm_sec,
        };

        return value_int(fields[call->variant]);
    }
    return value_error();
}

struct value builtin_zone_offset(const struct builtin_call *call)
{
    struct value now = as_time(call->ev->now);

    return now.type == VALUE_ABSTIME ? value_reltime(now.utc_offset) : now;
}

struct value builtin_day_time(const struct builtin_call *call)
{
    struct value now = as_time(call->ev->now);
    struct tm fields;

    if (now.type != VALUE_ABSTIME || !abstime_fields(now, &fields))
        return value_undefined();
    return value_reltime((fields.tm_hour * 60 + fields.tm_min) * 60 + fields.tm_sec);
}
