/* sim_queue.h - the simulated idle jobs, in a line for each job ad. */
#ifndef ALLOT_SIM_SIM_QUEUE_H
#define ALLOT_SIM_SIM_QUEUE_H

#include <bsd/sys/queue.h>

#include "base/rng.h"
#include "classad/builder.h"
#include "pool/request_table.h"
#include "pool/resources.h"
#include "pool/start_estimate.h"
#include "sim/sim_result.h"
#include "sim/virtual_clock.h"

/* Log-normal, in seconds. */
struct run_times {
    double mean;
    double sigma;
    double longest;
};

/* What many jobs share. Its maker sets `run_times` and `is_traced`. */
struct job_template {
    const struct ad *ad;
    char *submitter;
    double size[STANDARD_RESOURCES];
    struct run_times run_times;
    bool is_traced;
    struct rng rng; /* its own, so that every policy meets the same run times in the same order */
    TAILQ_HEAD(, idle_batch) idle;
    uint64_t idle_count;
    bool is_endless;
    bool is_waiting;       /* it is among sim_queue_waiting() */
    uint64_t listed_count; /* the schedd's note: how many of its idle jobs the manager knows of */
};

typedef VEC(struct job_template *) templatevec;

struct sim_job {
    struct job_template *template;
    struct job_id id;
    double submitted_at;
    double run_s; /* 0 until it is drawn */
    double efficiency;
    struct start_estimate expected; /* what it was first told; zeros if it was told nothing */
};

struct sim_queue;

/* Borrows the first two. Jobs that leave it without starting are noted in the result. */
struct sim_queue *sim_queue_create(const struct virtual_clock *clock, struct sim_result *result,
                                   uint64_t seed);
void sim_queue_destroy(struct sim_queue *queue); /* accepts NULL */
/* `grew` hears whenever a job becomes idle. */
void sim_queue_listen(struct sim_queue *queue, void (*grew)(void *context), void *context);
/* Before the first submit. Has it keep a request of `source` in `table` for each batch of jobs. */
void sim_queue_use_table(struct sim_queue *queue, struct request_table *table, void *source);

/* Begins the ad of a plain job. `group` may be NULL. */
struct ad_builder *job_ad_begin(struct ad_store *store, const char *group, const char *owner);
void job_ad_set_size(struct ad_builder *ad, const double size[STANDARD_RESOURCES]);
/* Requirements that ask only for room. */
void job_ad_set_plain_requirements(struct ad_builder *ad);
/* Takes over `ad`. The queue owns the template. */
struct job_template *sim_queue_add_template(struct sim_queue *queue, const struct ad *ad);

/* `count` jobs like `job`, whose id and time are set here, join the end of their line. */
void sim_queue_submit(struct sim_queue *queue, struct sim_job job, uint32_t count);
/* The same, and until they are withdrawn another is submitted for each that is taken. */
void sim_queue_submit_endless(struct sim_queue *queue, struct sim_job job, uint32_t count);
void sim_queue_withdraw(struct sim_queue *queue, struct job_template *template);

/* The templates that have idle jobs. Valid until the next call. */
const templatevec *sim_queue_waiting(struct sim_queue *queue);
/* All the idle jobs of one of those, in the place of the first. */
struct request sim_queue_request(const struct job_template *template);
/* Takes that first job, and draws its run time. */
struct sim_job sim_queue_take(struct sim_queue *queue, struct job_template *template);
/* The same for the first job of one of its requests in the table. */
struct sim_job sim_queue_take_matched(struct sim_queue *queue, request_id request);
/* Has `expect` fill in `expected` for the first job of each request that is new since last time. */
void sim_queue_tell_new(struct sim_queue *queue,
                        void (*expect)(void *context, request_id request, struct sim_job *job),
                        void *context);
/* An evicted or refused job goes back to the front. */
void sim_queue_return(struct sim_queue *queue, struct sim_job job);

/* Notes in the result how long `count` such jobs have waited until now. */
void sim_queue_end_wait(struct sim_queue *queue, const struct sim_job *job, uint32_t count,
                        enum wait_ending ending);
/* The same for all that are idle when the run ends. */
void sim_queue_end_run(struct sim_queue *queue);

#endif
