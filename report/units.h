/* units.h - durations, dates and sizes as HTCondor's tools print them, and long numbers. */
#ifndef ALLOT_REPORT_UNITS_H
#define ALLOT_REPORT_UNITS_H

#include <stdint.h>

#include "base/buf.h"

enum {
    MINUTE_S = 60,
    HOUR_S = 60 * MINUTE_S,
    DAY_S = 24 * HOUR_S,
};

/* "  1+02:03:04" */
void duration_print(struct buf *out, int64_t seconds);
/* " 3/7  14:05", in the local time zone. */
void date_print(struct buf *out, int64_t epoch);
/* " 3/07/2026 14:05" */
void date_print_with_year(struct buf *out, int64_t epoch);
/* "2026-03-07 14:05:09 CET" */
void moment_print(struct buf *out, int64_t epoch);
/* "1.5 GB" */
void size_print(struct buf *out, double bytes);
/* "1,234,567.8" */
void number_print(struct buf *out, double number, int decimals);

#endif
