/* sim_queue.h - the simulated queue: idle jobs, in a line for each template that matchmaking tells apart.
 */
#ifndef ALLOT_SIM_SIM_QUEUE_H
#define ALLOT_SIM_SIM_QUEUE_H

#include <bsd/sys/queue.h>

#include "base/rng.h"
#include "classad/builder.h"
#include "pool/request.h"
#include "pool/resources.h"
#include "sim/sim_result.h"

/* Log-normal, in seconds. */
struct run_times {
    double mean;
    double sigma;
    double longest;
};

struct job_template {
    const struct ad *ad;
    double size[STANDARD_RESOURCES];
    struct run_times run_times;
    struct rng rng; /* its own, so that every policy meets the same run times in the same order */
    TAILQ_HEAD(, job_batch) idle;
    uint64_t idle_count;
    bool is_listed;
};

struct sim_job {
    struct job_template *template;
    struct job_id id;
    int64_t submitted_at;
    double run_s; /* 0 until it is drawn */
    double efficiency;
};

struct sim_queue;

struct sim_queue *sim_queue_create(uint64_t seed);
void sim_queue_destroy(struct sim_queue *queue); /* accepts NULL */

/* Begins the ad of a plain job. `group` may be NULL. */
struct ad_builder *job_ad_begin(struct ad_store *store, const char *group, const char *owner);
void job_ad_set_size(struct ad_builder *ad, const double size[STANDARD_RESOURCES]);
/* Requirements that ask only for room. */
void job_ad_set_plain_requirements(struct ad_builder *ad);
/* Takes over `ad`. The queue owns the template. */
struct job_template *sim_queue_add_template(struct sim_queue *queue, const struct ad *ad);

/* `count` jobs like `job`, whose id is chosen here, join the end of their line. */
void sim_queue_submit(struct sim_queue *queue, struct sim_job job, uint32_t count);
/* An evicted or refused job goes back to the front. */
void sim_queue_return(struct sim_queue *queue, struct sim_job job);
void sim_queue_withdraw(struct job_template *template);

/* One request for each line, ranked by its oldest job. Valid until the next call. */
const requestvec *sim_queue_requests(struct sim_queue *queue);
/* Takes the first job of that request, and draws its run time. */
struct sim_job sim_queue_take(struct sim_queue *queue, size_t request);

void sim_queue_count_idle(const struct sim_queue *queue, struct sim_result *result);

#endif
