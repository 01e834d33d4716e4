#include "node/linux/meter.h"

#include <math.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "node/linux/cgroup.h"
#include "node/linux/procs.h"
#include "node/linux/scratch.h"

/* However many files a job has, counting them takes no more than this share of a core. */
static const double DISK_WALK_SHARE = 0.01;

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static struct cgroup_usage usage_of(const struct meter *meter, const struct process_tree *tree)
{
    struct cgroup_usage usage = { 0 };
    struct rusage reaped;

    if (meter->cgroup != NULL && cgroup_measure(meter->cgroup, &usage))
        return usage;
    getrusage(RUSAGE_CHILDREN, &reaped);
    usage.user_seconds = tree->user_seconds + seconds_of(reaped.ru_utime);
    usage.system_seconds = tree->system_seconds + seconds_of(reaped.ru_stime);
    /* Forked workers share most of their pages, and must not be held for that. */
    usage.memory_mb = tree->resident_mb > meter->memory_limit_mb ? procs_proportional_mb(tree)
                                                                 : tree->resident_mb;
    return usage;
}

void meter_read(struct meter *meter)
{
    struct meter_reading *reading = &meter->reading;
    struct meter_reading before = *reading;
    struct process_tree tree = procs_below_self();
    struct cgroup_usage usage = usage_of(meter, &tree);
    double cpu_seconds;

    reading->wall_seconds = clock_steady() - meter->started_at;
    reading->user_seconds = fmax(usage.user_seconds, before.user_seconds);
    reading->system_seconds = fmax(usage.system_seconds, before.system_seconds);
    cpu_seconds = reading->user_seconds + reading->system_seconds - before.user_seconds -
                  before.system_seconds;
    /* CPU time alone cannot show that a machine is overloaded: it never passes the cores. */
    reading->load = fmax(cpu_seconds / (reading->wall_seconds - before.wall_seconds),
                         fmin((double)tree.runnable, (double)meter->runnable));
    meter->runnable = tree.runnable;
    reading->memory_mb = ceil(usage.memory_mb);
    reading->peak_memory_mb = fmax(reading->memory_mb, before.peak_memory_mb);
    reading->out_of_memory = usage.out_of_memory;
    vec_free(&tree.pids);
    if (meter->folder != NULL && reading->wall_seconds >= meter->disk_due_at) {
        double began = clock_steady();

        reading->disk_kb = ceil(scratch_used_kb(meter->folder));
        meter->disk_due_at = reading->wall_seconds + (clock_steady() - began) / DISK_WALK_SHARE;
    }
}

void meter_read_last(struct meter *meter)
{
    struct rusage reaped;

    meter->disk_due_at = 0;
    meter_read(meter);
    getrusage(RUSAGE_CHILDREN, &reaped);
    meter->reading.peak_memory_mb =
        fmax(meter->reading.peak_memory_mb, ceil((double)reaped.ru_maxrss / 1024));
}
