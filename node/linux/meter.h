/* meter.h - what the descendants of the calling process use. */
#ifndef ALLOT_NODE_LINUX_METER_H
#define ALLOT_NODE_LINUX_METER_H

#include <stdbool.h>
#include <stddef.h>

struct meter_reading {
    double wall_seconds;
    double user_seconds;
    double system_seconds;
    double load; /* lately: the cores that it used, or the threads that kept wanting one */
    double memory_mb;
    double peak_memory_mb;
    double disk_kb;
    bool out_of_memory; /* the kernel killed it at its cgroup's limit */
};

/* Set the first four members, and zero the rest. */
struct meter {
    double started_at;  /* by clock_steady() */
    const char *cgroup; /* or NULL */
    const char *folder; /* or NULL */
    double memory_limit_mb;

    struct meter_reading reading;
    size_t runnable;
    double disk_due_at; /* in wall seconds */
};

/* Brings `reading` up to date. */
void meter_read(struct meter *meter);
/* The same, once the processes have all been waited for. */
void meter_read_last(struct meter *meter);

#endif
