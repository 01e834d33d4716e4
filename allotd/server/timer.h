/* timer.h - timers for the parts that say when they next want to be called. */
#ifndef ALLOT_ALLOTD_SERVER_TIMER_H
#define ALLOT_ALLOTD_SERVER_TIMER_H

#include <event2/event.h>
#include <math.h>

#include "base/clock.h"

/* By the steady clock. What is past fires at the loop's next turn, and INFINITY never. */
static inline void timer_set_at(struct event *timer, double due_at)
{
    double wait_s = fmax(due_at - clock_steady(), 0);

    if (isinf(wait_s))
        event_del(timer);
    else
        event_add(timer, &(struct timeval){ (time_t)wait_s, (suseconds_t)(fmod(wait_s, 1) * 1e6) });
}

#endif
