/*
 * chart.h - charts as SVG that needs nothing else: in a page, or saved as a file of its own. They
 * follow the reader's light or dark scheme, in colours that stay apart under colour blindness.
 */
#ifndef ALLOT_REPORT_CHART_H
#define ALLOT_REPORT_CHART_H

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"

enum chart_kind {
    CHART_AREAS, /* stacked, over time */
    CHART_LINES, /* over time */
    CHART_BARS,  /* for each category, one bar a series */
    CHART_STACKED_BARS,
};

enum series_role {
    SERIES_COLOURED,
    SERIES_GREY,      /* such as what is left over */
    SERIES_REFERENCE, /* such as a capacity: a dashed line, in a bar chart under the bar */
};

struct chart_series {
    const char *name;
    const double *values; /* one a point; NAN is missing, and less than 0 is drawn as 0 */
    enum series_role role;
};

/* Series take colours in their order. In a stack, those past the last colour become one, and
 * the legend says how many they are. No name is cut short. */
struct chart {
    enum chart_kind kind;
    const char *title;
    const char *unit; /* of the values, such as "cores"; may be NULL */
    bool is_percent;  /* the values are fractions */
    const struct chart_series *series;
    size_t series_count;
    size_t points;

    const char *const *categories; /* for bars: a name for each point */

    /* Over time: each point is the mean over one step. */
    int64_t start; /* epoch seconds, shown in the local zone */
    int64_t step_s;
    bool is_elapsed; /* the axis counts from 0, in place of showing dates */

    const char *note; /* for a page to put under it; may be NULL */
};

/* In pixels. */
enum chart_width {
    CHART_NARROW = 364, /* for a phone */
    CHART_WIDE = 960,
};

/* Appends one <svg> element. */
void chart_write(const struct chart *chart, enum chart_width width, struct buf *out);

#endif
