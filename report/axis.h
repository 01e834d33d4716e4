/* axis.h - where a chart's axes have their ticks, and what those say. */
#ifndef ALLOT_REPORT_AXIS_H
#define ALLOT_REPORT_AXIS_H

#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"

struct tick {
    double at; /* from 0 at the start of the axis to 1 at its end */
    char label[24];
};

typedef VEC(struct tick) tickvec;

/* Appends round ticks from 0 up, and returns the value at the end, which is at least `largest`. */
double axis_of_values(tickvec *ticks, double largest, bool is_percent);
/* `from` is before `to`. */
void axis_of_dates(tickvec *ticks, int64_t from, int64_t to);
void axis_of_elapsed_time(tickvec *ticks, int64_t seconds);

#endif
