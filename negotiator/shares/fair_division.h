/*
 * fair_division.h - dividing a total in proportion, where each share has a least and a greatest
 * size. Surplus among groups and slices among submitters are both divided so.
 *
 * Say 90 cores go to three submitters in the proportions 2 : 1 : 1. The first wants only 20, and
 * the third already holds 40, which it keeps:
 *
 *     proportion   low   high       at level 30
 *              2     0     20       60, cut to 20
 *              1     0     any      30
 *              1    40     any      30, raised to 40
 *
 * The shares add up to 90 at that level, so division_level() gives 30.
 */
#ifndef ALLOT_NEGOTIATOR_SHARES_FAIR_DIVISION_H
#define ALLOT_NEGOTIATOR_SHARES_FAIR_DIVISION_H

#include <stddef.h>

#include "base/arena.h"

struct share {
    double proportion; /* with 0, it stays at `low` */
    double low;
    double high; /* at least `low`; may be INFINITY */
};

/* `level` times the proportion, kept between the bounds. */
double share_at(const struct share *share, double level);

/* A level at which the shares add up to `total`, or come as close to it as the bounds allow. */
double division_level(const struct share *shares, size_t count, double total,
                      struct arena *scratch);

#endif
