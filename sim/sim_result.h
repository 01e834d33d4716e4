/* sim_result.h - what one run measured. The pool is looked at just after each cycle past the warm-up.
 */
#ifndef ALLOT_SIM_SIM_RESULT_H
#define ALLOT_SIM_SIM_RESULT_H

#include "pool/decision.h"

enum {
    TIMELINE_POINTS = 312,
    WIDTH_CLASSES = 12, /* 1 core, 2, 3 to 4, 5 to 8, and so on; the last has the rest */
    WAIT_BINS_PER_DOUBLING = 8,
    WAIT_BINS = 30 * WAIT_BINS_PER_DOUBLING,
};

/* In cores, at one moment. */
struct pool_cores {
    double capacity;
    double allocated;
    double unused[UNUSED_KIND_COUNT];
};

void pool_cores_add(struct pool_cores *sum, const struct pool_cores *more, double times);

/* Sums over the measured cycles, with subgroups. */
struct group_result {
    char *name;
    uint32_t depth;
    double held;
    double quota;
    double owed;                      /* min(quota, demand) */
    double delivered;                 /* min(held, quota, demand) */
    double timeline[TIMELINE_POINTS]; /* what it held; for the root, without its subgroups */
};

struct width_result {
    double narrowest;
    double widest; /* 0 if there was no such job */
    uint64_t started;
    uint64_t still_idle;
    double wait_s; /* of those that started, summed */
    uint64_t waits[WAIT_BINS];
};

struct sim_result {
    char *policy;
    char *title;
    int64_t duration_s;
    int64_t warmup_s;
    int64_t interval_s;
    strvec notes; /* on the input: jobs that are too large, bad lines, dropped groups */
    uint64_t jobs_too_large;
    uint64_t bad_trace_lines;

    uint64_t cycles; /* measured */
    struct pool_cores sum;
    VEC(struct group_result) groups; /* in the decisions' order, so the root is first */
    struct width_result widths[WIDTH_CLASSES];
    uint64_t completed;
    uint64_t evictions;
    uint64_t oversubscribed; /* jobs that started so */
    uint64_t drains;
    double badput_core_s;

    /* The whole run, warm-up included: sums, and the number of cycles in each. */
    struct pool_cores timeline[TIMELINE_POINTS];
    uint32_t timeline_cycles[TIMELINE_POINTS];
    bool measuring;
};

void result_destroy(struct sim_result *result); /* accepts NULL */
void result_note(struct sim_result *result, const char *format, ...) PRINTF_LIKE(2, 3);

/* Each point of a timeline covers this many seconds, a whole number of cycles. */
int64_t result_timeline_step(const struct sim_result *result);
size_t result_timeline_points(const struct sim_result *result);

/* `elapsed_s` is from the start of the run. Events count only once a cycle is past the warm-up. */
void result_begin_cycle(struct sim_result *result, int64_t elapsed_s);
void result_end_cycle(struct sim_result *result, int64_t elapsed_s, const struct decision *decision,
                      struct pool_cores cores);
void result_job_started(struct sim_result *result, double cores, int64_t waited_s);
void result_jobs_left_idle(struct sim_result *result, double cores, uint64_t count);

/* Fractions. Each is NAN if there was nothing to measure. */
double result_allocated(const struct sim_result *result);
double result_used(const struct sim_result *result);
double result_pledge_met(const struct group_result *group);
/* A sum over cycles of cores, as core-hours. */
double result_core_hours(const struct sim_result *result, double summed_cores);
double result_mean_wait(const struct width_result *width);
/* The wait that this fraction of the jobs did not exceed, to within 5 %. NAN if none started. */
double result_wait_quantile(const struct width_result *width, double fraction);

#endif
