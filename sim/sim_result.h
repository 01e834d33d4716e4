/* sim_result.h - what the runs of one policy measured. Only what follows the warm-up counts. */
#ifndef ALLOT_SIM_SIM_RESULT_H
#define ALLOT_SIM_SIM_RESULT_H

#include "pool/start_estimate.h"

enum {
    TIMELINE_POINTS = 312,
    WIDTH_CLASSES = 12, /* 1 core, 2, 3 to 4, 5 to 8, and so on; the last has the rest */
    WAIT_BINS_PER_DOUBLING = 8,
    WAIT_BINS = 30 * WAIT_BINS_PER_DOUBLING,
};

/* In cores at one moment, or in core-seconds as a sum. */
struct pool_cores {
    double capacity;
    double allocated;
    double unused[UNUSED_KIND_COUNT];
    double gpus; /* these two in GPUs */
    double allocated_gpus;
};

void pool_cores_add(struct pool_cores *sum, const struct pool_cores *more, double times);

/* In weight-seconds, with subgroups. */
struct group_result {
    char *name;
    uint32_t depth;
    double held;
    double quota;
    double owed;                      /* min(quota, demand) */
    double delivered;                 /* min(held, quota, demand) */
    double timeline[TIMELINE_POINTS]; /* what it held; for the root, without its subgroups */
};

enum wait_ending {
    WAIT_STARTED,
    WAIT_WITHDRAWN,
    WAIT_CUT_SHORT, /* by the end of the run */
    WAIT_ENDING_COUNT,
};

/* `count` jobs that waited alike. */
struct job_wait {
    enum wait_ending ending;
    double cores;
    double waited_s;
    double run_s;
    uint32_t count;
};

/* A job that never started counts with the time that it had waited. */
struct wait_figures {
    double narrowest;
    double widest; /* 0 if there was no such job */
    uint64_t endings[WAIT_ENDING_COUNT];
    double wait_s;   /* summed */
    double slowdown; /* summed */
    double longest_s;
    uint64_t bins[WAIT_BINS];
};

/* What became of the expected start that a job was given when it first had to wait. */
enum estimate_verdict {
    STARTED_IN_RANGE,
    STARTED_EARLIER,
    STARTED_LATER,
    HAD_NO_ESTIMATE,
    VERDICT_COUNT,
};

/* How one figure varied from seed to seed. */
struct spread {
    char *name; /* its path in the JSON */
    bool is_fraction;
    VEC(double) values; /* of the runs that could measure it */
};

struct spread_summary {
    double mean;
    double deviation; /* the sample's; NAN for a single value */
    double least;
    double most;
};

struct sim_result {
    char *policy;
    char *title;
    int64_t warmup_s;
    int64_t interval_s;     /* the longest time between cycles */
    int64_t min_interval_s; /* and the shortest */
    bool has_htcondor_daemons;
    strvec notes; /* on the input: jobs that are too large, bad lines, dropped groups */
    uint64_t jobs_too_large;
    uint64_t bad_trace_lines;

    /* Sums over all runs. */
    unsigned runs;
    double measured_s;
    struct pool_cores sum;
    VEC(struct group_result) groups; /* in the decisions' order, so the root is first */
    struct wait_figures all_waits;
    struct wait_figures widths[WIDTH_CLASSES];
    uint64_t verdicts[VERDICT_COUNT];
    uint64_t completed;
    uint64_t evictions;
    uint64_t oversubscribed; /* jobs that started so */
    uint64_t drains;
    double badput_core_s;
    VEC(struct spread) spreads; /* empty after a single run */

    /* The first run, warm-up included. The step doubles whenever the run outgrows the points. */
    struct pool_cores timeline[TIMELINE_POINTS];
    int64_t timeline_step_s;
    double elapsed_s;
};

void result_destroy(struct sim_result *result); /* accepts NULL */
void result_note(struct sim_result *result, const char *format, ...) PRINTF_LIKE(2, 3);

/* The pool has been like this from `elapsed_s` on. `decision` is the latest, or NULL. */
void result_pass_time(struct sim_result *result, double until, struct pool_cores cores,
                      const struct decision *decision);
bool result_is_measuring(const struct sim_result *result, double now);
void result_add_wait(struct sim_result *result, double now, struct job_wait wait);
/* The job's wait has ended at `epoch`. One that never started counts only if it is late by then. */
void result_judge_estimate(struct sim_result *result, double now,
                           const struct start_estimate *estimate, int64_t epoch,
                           enum wait_ending ending);
/* Adds a run with another seed, and destroys it. */
void result_merge(struct sim_result *result, struct sim_result *run);

size_t result_timeline_points(const struct sim_result *result);
/* The time that a point covers, which for the last may be less than a step. */
double result_timeline_span(const struct sim_result *result, size_t point);

/* The group that got the least of its pledge, or NULL if none was owed any. */
const struct group_result *result_worst_served(const struct sim_result *result);

/* Each of these is NAN if there was nothing to measure. */
double result_allocated(const struct sim_result *result);
double result_gpus_allocated(const struct sim_result *result);
double result_used(const struct sim_result *result);
double result_pledge_met(const struct group_result *group);
/* Of the jobs that had an estimate. */
double result_verdict_part(const struct sim_result *result, enum estimate_verdict verdict);
/* A sum over time as a mean. */
double result_mean(const struct sim_result *result, double sum);
double result_per_run(const struct sim_result *result, double sum);
/* Core-seconds as the core-hours of one run. */
double result_core_hours(const struct sim_result *result, double core_s);

uint64_t waits_never_started(const struct wait_figures *waits);
double waits_mean(const struct wait_figures *waits);
double waits_longest(const struct wait_figures *waits);
/* The wait that this fraction of the jobs did not exceed, to within 5 %. */
double waits_quantile(const struct wait_figures *waits, double fraction);
/* The mean of (wait + run) / run, where a run counts as at least ten minutes; at least 1. */
double waits_slowdown(const struct wait_figures *waits);

struct spread_summary spread_summarize(const struct spread *spread);

#endif
