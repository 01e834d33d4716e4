/* utc.h - a time as people in any zone can read it. */
#ifndef ALLOT_BASE_UTC_H
#define ALLOT_BASE_UTC_H

#include <stdint.h>
#include <time.h>

struct utc_text {
    char text[48];
};

/* "2026-03-07 14:05:00 UTC" */
static inline struct utc_text utc_text(int64_t epoch)
{
    struct utc_text date = { "an unknown time" };
    time_t time = epoch;
    struct tm fields;

    if (epoch > 0 && gmtime_r(&time, &fields) != NULL)
        strftime(date.text, sizeof(date.text), "%F %T UTC", &fields);
    return date;
}

#endif
