#include "base/pace.h"

#include <event2/event.h>
#include <math.h>

#include "base/clock.h"

#define YIELD_S 0.001
#define REST_FACTOR 4
#define LONG_WORK_S 0.05

bool pace_defers(const struct pace *pace, struct event *timer)
{
    double wait_s = pace->free_at - clock_steady();

    if (wait_s > 0)
        event_add(timer, &(struct timeval){ (time_t)wait_s, (suseconds_t)(fmod(wait_s, 1) * 1e6) });
    return wait_s > 0;
}

static void charge(struct pace *pace, double spent_s, double rest_s)
{
    pace->worked_s += spent_s;
    if (pace->worked_s < PACE_TURN_S)
        return;
    pace->worked_s = 0;
    pace->free_at = fmax(pace->free_at, clock_steady() + rest_s);
}

void pace_charge(struct pace *pace, double began_cpu_s)
{
    double spent_s = clock_thread_cpu() - began_cpu_s;

    charge(pace, spent_s, spent_s >= LONG_WORK_S ? REST_FACTOR * spent_s : YIELD_S);
}

void pace_charge_slice(struct pace *pace, double began_cpu_s)
{
    double spent_s = clock_thread_cpu() - began_cpu_s;

    charge(pace, spent_s, spent_s >= PACE_TURN_S ? REST_FACTOR * spent_s : YIELD_S);
}
