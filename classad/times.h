/* times.h - absolute and relative times as text. For classad/ alone. */
#ifndef ALLOT_CLASSAD_TIMES_H
#define ALLOT_CLASSAD_TIMES_H

#include <time.h>

#include "base/buf.h"
#include "classad/value.h"

static inline struct value value_reltime(double seconds)
{
    return (struct value){ .type = VALUE_RELTIME, .real = seconds };
}

/* With the local zone's offset at that moment. */
struct value value_local_time(int64_t epoch);
/* The calendar fields in the time's own zone. False for a year that does not fit. */
bool abstime_fields(struct value time, struct tm *fields);

struct duration {
    bool negative;
    int64_t days;
    int hours;
    int minutes;
    double seconds;
};

struct duration duration_of(double seconds);

/* 2024-02-29T12:34:56+01:00, with any separators or none, and as much of it as is known. */
bool abstime_parse(const char *text, struct value *time);
/* 2+03:04:05.5 or 2d 3h 4m 5.5s, likewise. */
bool reltime_parse(const char *text, double *seconds);
/* Either kind, without quotes. */
void time_print(struct buf *out, struct value time);

#endif
