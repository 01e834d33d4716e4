#include "sim/backlog.h"

#include <math.h>

#define SIM_DOMAIN "sim"

/* Jobs that were submitted together: `first` and the procs after it. */
struct job_batch {
    TAILQ_ENTRY(job_batch) link;
    struct sim_job first;
    uint32_t count;
};

struct backlog {
    struct rng rng;
    VEC(struct job_kind *) kinds;
    VEC(struct job_kind *) listed; /* all that have idle jobs, and some that lately had */
    requestvec requests;           /* one for each of those, as of the last call */
    int32_t last_cluster;
};

struct backlog *backlog_create(uint64_t seed)
{
    struct backlog *backlog = xcalloc(1, sizeof(*backlog));

    backlog->rng.state = seed;
    return backlog;
}

void backlog_destroy(struct backlog *backlog)
{
    if (backlog == NULL)
        return;
    vec_foreach (kind, &backlog->kinds) {
        backlog_withdraw(*kind);
        ad_release((*kind)->ad);
        free(*kind);
    }
    vec_free(&backlog->kinds);
    vec_free(&backlog->listed);
    vec_free(&backlog->requests);
    free(backlog);
}

void job_ad_set_plain_requirements(struct ad_builder *ad)
{
    ad_set_line(ad,
                span_of("Requirements = TARGET.Cpus >= RequestCpus && "
                        "TARGET.Memory >= RequestMemory && TARGET.Disk >= RequestDisk"),
                SYNTAX_NEW, NULL);
}

struct ad_builder *job_ad_begin(struct ad_store *store, const char *group, const char *owner)
{
    struct ad_builder *ad = ad_begin(store);
    char *user = xasprintf("%s@" SIM_DOMAIN, owner);

    ad_set_string(ad, "MyType", "Job");
    ad_set_string(ad, "Owner", owner);
    ad_set_string(ad, "User", user);
    if (group != NULL) {
        char *account = xasprintf("%s.%s", group, owner);

        ad_set_string(ad, "AcctGroup", group);
        ad_set_string(ad, "AccountingGroup", account);
        free(account);
    }
    ad_set_int(ad, "JobStatus", JOB_IDLE);
    ad_set_real(ad, "Rank", 0);
    job_ad_set_plain_requirements(ad);
    free(user);
    return ad;
}

static const char *const request_names[] = { "RequestCpus", "RequestMemory", "RequestDisk" };

void job_ad_set_size(struct ad_builder *ad, const double size[STANDARD_RESOURCES])
{
    for (size_t i = 0; i < STANDARD_RESOURCES; i++)
        ad_set_value(ad, request_names[i], value_of_amount(ceil(size[i])));
}

struct job_kind *backlog_add_kind(struct backlog *backlog, const struct ad *ad)
{
    struct job_kind *kind = xcalloc(1, sizeof(*kind));

    kind->ad = ad;
    for (size_t i = 0; i < STANDARD_RESOURCES; i++)
        kind->size[i] = ad_real(kind->ad, request_names[i], 1);
    kind->rng.state = rng_next(&backlog->rng);
    TAILQ_INIT(&kind->idle);
    vec_push(&backlog->kinds, kind);
    return kind;
}

static struct job_batch *batch_create(struct backlog *backlog, struct sim_job first, uint32_t count)
{
    struct job_batch batch = { .first = first, .count = count };

    if (!first.kind->is_listed)
        vec_push(&backlog->listed, first.kind);
    first.kind->is_listed = true;
    first.kind->idle_count += count;
    return xmemdup(&batch, sizeof(batch));
}

void backlog_submit(struct backlog *backlog, struct sim_job job, uint32_t count)
{
    struct job_batch *batch;

    backlog->last_cluster = backlog->last_cluster % INT32_MAX + 1;
    job.id = (struct job_id){ backlog->last_cluster, 0 };
    batch = batch_create(backlog, job, count);
    TAILQ_INSERT_TAIL(&job.kind->idle, batch, link);
}

void backlog_return(struct backlog *backlog, struct sim_job job)
{
    struct job_batch *batch = batch_create(backlog, job, 1);

    TAILQ_INSERT_HEAD(&job.kind->idle, batch, link);
}

void backlog_withdraw(struct job_kind *kind)
{
    struct job_batch *batch, *next;

    TAILQ_FOREACH_SAFE (batch, &kind->idle, link, next)
        free(batch);
    TAILQ_INIT(&kind->idle);
    kind->idle_count = 0;
}

const requestvec *backlog_requests(struct backlog *backlog)
{
    backlog->requests.count = 0;
    vec_foreach (listed, &backlog->listed) {
        struct job_kind *kind = *listed;

        kind->is_listed = kind->idle_count > 0;
        if (!kind->is_listed)
            continue;
        backlog->listed.items[backlog->requests.count] = kind;
        vec_push(
            &backlog->requests,
            (struct request){ .job = kind->ad,
                              .first = TAILQ_FIRST(&kind->idle)->first.id,
                              .count = (uint32_t)fmin((double)kind->idle_count, INT32_MAX / 2.0),
                              .protocol = CLAIM_ANY });
    }
    backlog->listed.count = backlog->requests.count;
    return &backlog->requests;
}

static double draw_run_time(struct job_kind *kind)
{
    const struct run_times *times = &kind->run_times;
    double radius = sqrt(-2 * log(1 - rng_fraction(&kind->rng))); /* Box and Muller's method */
    double normal = radius * cos(2 * M_PI * rng_fraction(&kind->rng));
    double drawn = times->mean * exp(times->sigma * (normal - times->sigma / 2));

    return fmax(fmin(drawn, times->longest), 1);
}

struct sim_job backlog_take(struct backlog *backlog, size_t request)
{
    struct job_kind *kind = backlog->listed.items[request];
    struct job_batch *batch = TAILQ_FIRST(&kind->idle);
    struct sim_job job = batch->first;

    kind->idle_count--;
    batch->first.id.proc++;
    if (--batch->count == 0) {
        TAILQ_REMOVE(&kind->idle, batch, link);
        free(batch);
    }
    if (job.run_s == 0)
        job.run_s = draw_run_time(kind);
    return job;
}

void backlog_count_idle(const struct backlog *backlog, struct sim_result *result)
{
    vec_foreach (kind, &backlog->listed) {
        if ((*kind)->idle_count > 0)
            result_jobs_left_idle(result, (*kind)->size[RESOURCE_CPUS], (*kind)->idle_count);
    }
}
