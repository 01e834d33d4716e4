/*
 * water.h - dividing a total in proportion to widths, where each part has a least and a greatest
 * size: as water finds one level in vessels that are joined.
 */
#ifndef ALLOT_NEGOTIATOR_WATER_H
#define ALLOT_NEGOTIATOR_WATER_H

#include <stddef.h>

#include "base/arena.h"

struct vessel {
    double width; /* with 0, it stays at `low` */
    double low;
    double high; /* at least `low`; may be INFINITY */
};

/* `level` times the width, kept between the bounds. */
double vessel_content(const struct vessel *vessel, double level);

/* A level at which the contents add up to `total`, or come as close to it as the bounds allow. */
double water_level(const struct vessel *vessels, size_t count, double total, struct arena *scratch);

#endif
