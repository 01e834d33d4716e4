/* virtual_clock.c - the heap holds pointers to timers, and a cancelled timer leaves a NULL one. */
#include "sim/virtual_clock.h"

#include <math.h>

void virtual_clock_free(struct virtual_clock *clock)
{
    vec_foreach (entry, &clock->timers.entries)
        free(entry->item);
    heap_free(&clock->timers);
}

int64_t virtual_clock_epoch(const struct virtual_clock *clock)
{
    return clock->start + (int64_t)clock->now;
}

double virtual_clock_next(struct virtual_clock *clock)
{
    const struct heap_entry *next;

    while ((next = heap_lowest(&clock->timers)) != NULL &&
           *(struct virtual_timer **)next->item == NULL)
        free(heap_pop(&clock->timers));
    return next != NULL ? next->key : INFINITY;
}

bool virtual_clock_fire(struct virtual_clock *clock)
{
    struct virtual_timer **entry, *timer;

    if (virtual_clock_next(clock) > clock->now)
        return false;
    entry = heap_pop(&clock->timers);
    timer = *entry;
    timer->entry = NULL;
    free(entry);
    timer->fire(timer->context);
    return true;
}

void virtual_timer_set(struct virtual_clock *clock, struct virtual_timer *timer, double due)
{
    virtual_timer_cancel(timer);
    timer->due = fmax(due, clock->now);
    timer->entry = xmemdup(&timer, sizeof(struct virtual_timer *));
    heap_push(&clock->timers, timer->due, timer->entry);
}

void virtual_timer_set_by(struct virtual_clock *clock, struct virtual_timer *timer, double due)
{
    if (timer->entry == NULL || due < timer->due)
        virtual_timer_set(clock, timer, due);
}

void virtual_timer_cancel(struct virtual_timer *timer)
{
    if (timer->entry != NULL)
        *timer->entry = NULL;
    timer->entry = NULL;
}
