/* clock.h - the clocks. Policy never reads them: it takes the time as an argument. */
#ifndef ALLOT_BASE_CLOCK_H
#define ALLOT_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

/* Seconds since the epoch, for records and ads. It may step either way. */
static inline int64_t clock_epoch(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec;
}

/* Seconds since some moment, for timeouts and durations. It never steps. */
static inline double clock_steady(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* The processor time of the calling thread, in seconds. */
static inline double clock_thread_cpu(void)
{
    struct timespec used;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

#endif
