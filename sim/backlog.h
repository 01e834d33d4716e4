/* backlog.h - the simulated queue: idle jobs, in a line for each kind that matchmaking tells apart.
 */
#ifndef ALLOT_SIM_BACKLOG_H
#define ALLOT_SIM_BACKLOG_H

#include <bsd/sys/queue.h>

#include "base/rng.h"
#include "classad/builder.h"
#include "pool/request.h"
#include "pool/resources.h"
#include "sim/result.h"

/* Log-normal, in seconds. */
struct run_times {
    double mean;
    double sigma;
    double longest;
};

struct job_kind {
    const struct ad *ad;
    double size[STANDARD_RESOURCES];
    struct run_times run_times;
    struct rng rng; /* its own, so that every policy meets the same run times in the same order */
    TAILQ_HEAD(, job_batch) idle;
    uint64_t idle_count;
    bool is_listed;
};

struct sim_job {
    struct job_kind *kind;
    struct job_id id;
    int64_t submitted_at;
    double run_s; /* 0 until it is drawn */
    double efficiency;
};

struct backlog;

struct backlog *backlog_create(uint64_t seed);
void backlog_destroy(struct backlog *backlog); /* accepts NULL */

/* Begins the ad of a plain job. `group` may be NULL. */
struct ad_builder *job_ad_begin(struct ad_store *store, const char *group, const char *owner);
void job_ad_set_size(struct ad_builder *ad, const double size[STANDARD_RESOURCES]);
/* Requirements that ask only for room. */
void job_ad_set_plain_requirements(struct ad_builder *ad);
/* Takes over `ad`. The backlog owns the kind. */
struct job_kind *backlog_add_kind(struct backlog *backlog, const struct ad *ad);

/* `count` jobs like `job`, whose id is chosen here, join the end of their line. */
void backlog_submit(struct backlog *backlog, struct sim_job job, uint32_t count);
/* An evicted or refused job goes back to the front. */
void backlog_return(struct backlog *backlog, struct sim_job job);
void backlog_withdraw(struct job_kind *kind);

/* One request for each line, ranked by its oldest job. Valid until the next call. */
const requestvec *backlog_requests(struct backlog *backlog);
/* Takes the first job of that request, and draws its run time. */
struct sim_job backlog_take(struct backlog *backlog, size_t request);

void backlog_count_idle(const struct backlog *backlog, struct sim_result *result);

#endif
