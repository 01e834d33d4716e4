/*
 * fair_division.h - dividing a total in proportion to widths, where each part has a least and a
 * greatest size: as water finds one level in shares that are joined.
 */
#ifndef ALLOT_NEGOTIATOR_SHARES_FAIR_DIVISION_H
#define ALLOT_NEGOTIATOR_SHARES_FAIR_DIVISION_H

#include <stddef.h>

#include "base/arena.h"

struct share {
    double width; /* with 0, it stays at `low` */
    double low;
    double high; /* at least `low`; may be INFINITY */
};

/* `level` times the width, kept between the bounds. */
double share_at(const struct share *share, double level);

/* A level at which the contents add up to `total`, or come as close to it as the bounds allow. */
double division_level(const struct share *shares, size_t count, double total,
                      struct arena *scratch);

#endif
