/* clock_step.h - telling when the time of day has been set. */
#ifndef ALLOT_BASE_CLOCK_STEP_H
#define ALLOT_BASE_CLOCK_STEP_H

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

enum {
    CLOCK_STEP_MIN_S = 3 /* less may be rounding, since the epoch is read in whole seconds */
};

/* `offset` is the epoch less the steady clock. Returns by how much that has stepped, and moves it.
 */
static inline int64_t clock_take_step(double *offset, int64_t epoch, double steady)
{
    int64_t step = llround((double)epoch - steady - *offset);

    if (llabs(step) < CLOCK_STEP_MIN_S)
        return 0;
    *offset += (double)step;
    return step;
}

#endif
