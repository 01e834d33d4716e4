/* virtual_clock.h - simulated time, in seconds from the start of a run, and timers on it. */
#ifndef ALLOT_SIM_VIRTUAL_CLOCK_H
#define ALLOT_SIM_VIRTUAL_CLOCK_H

#include <stdbool.h>

#include "base/heap.h"

/* Start from `{ start }`. Only the run's main loop moves `now`. */
struct virtual_clock {
    int64_t start; /* epoch seconds */
    double now;
    struct heap timers;
};

/* Start from `{ fire, context }`. While it is set, it must neither move nor be freed. */
struct virtual_timer {
    void (*fire)(void *context);
    void *context;
    double due;
    struct virtual_timer **entry; /* its place in the heap; NULL unless it is set */
};

/* It touches no timer, so they may all be gone. */
void virtual_clock_free(struct virtual_clock *clock);
int64_t virtual_clock_epoch(const struct virtual_clock *clock);
/* When the next timer is due, or INFINITY. */
double virtual_clock_next(struct virtual_clock *clock);
/* Fires one timer that is due, the first set among equals. False if there is none. */
bool virtual_clock_fire(struct virtual_clock *clock);

/* A time that is past means now. */
void virtual_timer_set(struct virtual_clock *clock, struct virtual_timer *timer, double due);
/* The same, unless it is already set for that time or earlier. */
void virtual_timer_set_by(struct virtual_clock *clock, struct virtual_timer *timer, double due);
void virtual_timer_cancel(struct virtual_timer *timer);

#endif
