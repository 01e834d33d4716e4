/*
 * pace.h - one user's share of an event loop, over all their connections and requests.
 *
 * After PACE_TURN_S of work, the user waits until the loop has looked at the other sockets. Long
 * work comes in slices that end by themselves well within that, so a slice that took longer met a
 * costly expression, and its user then rests for four times as long. So does one whose other
 * work took 50 ms at a stretch.
 */
#ifndef ALLOT_BASE_PACE_H
#define ALLOT_BASE_PACE_H

#include <stdbool.h>

#define PACE_TURN_S 0.01
#define PACE_SLICE_S (PACE_TURN_S / 2)

struct event;

/* Start from `{ 0 }`. */
struct pace {
    double worked_s; /* since the last wait */
    double free_at;  /* by the steady clock */
};

/* If the user must wait, sets the timer for the end of that and returns true. */
bool pace_defers(const struct pace *pace, struct event *timer);
/* Both take what clock_thread_cpu() gave when the work began. */
void pace_charge(struct pace *pace, double began_cpu_s);
void pace_charge_slice(struct pace *pace, double began_cpu_s);

#endif
