/*
 * run_times.h - how long jobs have run, and so how long the next will.
 *
 * There is a histogram for each kind of a submitter's jobs, for each submitter, and for the pool.
 * Recent jobs weigh the most. An estimate mixes the three, so the wider ones speak for a kind that
 * has few jobs yet, and for a job that has outlived all of its kind.
 */
#ifndef ALLOT_POOL_RUN_TIMES_H
#define ALLOT_POOL_RUN_TIMES_H

#include <stdint.h>

#include "base/map.h"
#include "base/vec.h"

enum {
    RUN_TIME_BINS = 40, /* up to a minute, then two for each doubling: the last ends at 1.4 years */
    RUN_TIME_QUANTILES = 8,
    /* Past these, the one that was learnt from longest ago makes way. */
    RUN_TIME_SUBMITTERS_MAX = 4096,
    RUN_TIME_KINDS_MAX = 32, /* of one submitter */
};

/* What a request, a match and a busy slot all tell of a job. */
struct job_profile {
    const char *submitter;
    double cores;
    double memory;
    double stated_s; /* 0 if it states no run time */
};

/* A profile, rounded so that a slot's rounding of a request does not change it. */
struct run_time_kind {
    int32_t cores;
    int32_t memory_class;
    int32_t stated_class;
};

struct run_time_histogram {
    struct run_time_kind kind;
    int64_t serial; /* of the last job that it learnt from */
    float weights[RUN_TIME_BINS];
};

/* The first is of all the submitter's jobs, and has no kind. */
typedef VEC(struct run_time_histogram) run_time_histogramvec;

/* Start from `{ 0 }`. Must stand still while a cycle runs. */
struct run_time_table {
    struct map submitters; /* name@domain to run_time_histogramvec */
    struct run_time_histogram pool;
    int64_t serial; /* counts the jobs learnt from */
};

void run_times_free(struct run_time_table *table);
void run_times_learn(struct run_time_table *table, const struct job_profile *job, double run_s);
/* Finds or adds a submitter's histograms, for whoever loads them. */
run_time_histogramvec *run_times_of(struct run_time_table *table, const char *submitter);

struct run_time_estimate {
    double shares[RUN_TIME_BINS]; /* they add up to 1 */
    double stated_s;
    bool has_basis; /* the job states a time, or jobs of its submitter have been seen to end */
};

/* `table` may be NULL. */
struct run_time_estimate run_times_estimate(const struct run_time_table *table,
                                            const struct job_profile *job);

/* Equally likely lengths of time, the shortest first. */
struct time_spread {
    double s[RUN_TIME_QUANTILES];
};

/* What is left of a job that has run so long. A stated time bounds it, until that has passed. */
struct time_spread run_time_left(const struct run_time_estimate *estimate, double age_s);
double time_spread_median(const struct time_spread *spread);
double time_spread_mean(const struct time_spread *spread);

#endif
