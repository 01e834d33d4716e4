/* weight.h - arithmetic on slot weights, which may be fractions. */
#ifndef ALLOT_NEGOTIATOR_SHARES_WEIGHT_H
#define ALLOT_NEGOTIATOR_SHARES_WEIGHT_H

#include <math.h>
#include <stdbool.h>

/* Weights this close are equal, so that 0.29 of 100 is room for 29. */
#define WEIGHT_SLACK 1e-6

static inline bool weight_fits(double weight, double room)
{
    return weight <= room + WEIGHT_SLACK;
}

/*
 * A share is rounded to the nearest core, or to the nearest job where jobs are lighter than that.
 * An exact half goes down, so that two equals never take one slot from each other in turn.
 */
static inline bool share_fits(double weight, double room)
{
    return weight - fmin(weight, 1) / 2 + WEIGHT_SLACK < room;
}

/*
 * Cuts a figure to 30 binary places. Sums of such figures are exact up to millions, so a total that
 * is kept from cycle to cycle never drifts from one that is made afresh.
 */
static inline double weight_exact(double weight)
{
    return floor(weight * 0x1p30) / 0x1p30;
}

#endif
