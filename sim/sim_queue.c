#include "sim/sim_queue.h"

#include <math.h>

#define SIM_DOMAIN "sim"

/* Jobs that were submitted together: `first` and the procs after it. */
struct job_batch {
    TAILQ_ENTRY(job_batch) link;
    struct sim_job first;
    uint32_t count;
};

struct sim_queue {
    struct rng rng;
    VEC(struct job_template *) templates;
    VEC(struct job_template *) listed; /* all that have idle jobs, and some that lately had */
    requestvec requests;           /* one for each of those, as of the last call */
    int32_t last_cluster;
};

struct sim_queue *sim_queue_create(uint64_t seed)
{
    struct sim_queue *queue = xcalloc(1, sizeof(*queue));

    queue->rng.state = seed;
    return queue;
}

void sim_queue_destroy(struct sim_queue *queue)
{
    if (queue == NULL)
        return;
    vec_foreach (template, &queue->templates) {
        sim_queue_withdraw(*template);
        ad_release((*template)->ad);
        free(*template);
    }
    vec_free(&queue->templates);
    vec_free(&queue->listed);
    vec_free(&queue->requests);
    free(queue);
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

struct job_template *sim_queue_add_template(struct sim_queue *queue, const struct ad *ad)
{
    struct job_template *template = xcalloc(1, sizeof(*template));

    template->ad = ad;
    for (size_t i = 0; i < STANDARD_RESOURCES; i++)
        template->size[i] = ad_real(template->ad, request_names[i], 1);
    template->rng.state = rng_next(&queue->rng);
    TAILQ_INIT(&template->idle);
    vec_push(&queue->templates, template);
    return template;
}

static struct job_batch *batch_create(struct sim_queue *queue, struct sim_job first, uint32_t count)
{
    struct job_batch batch = { .first = first, .count = count };

    if (!first.template->is_listed)
        vec_push(&queue->listed, first.template);
    first.template->is_listed = true;
    first.template->idle_count += count;
    return xmemdup(&batch, sizeof(batch));
}

void sim_queue_submit(struct sim_queue *queue, struct sim_job job, uint32_t count)
{
    struct job_batch *batch;

    queue->last_cluster = queue->last_cluster % INT32_MAX + 1;
    job.id = (struct job_id){ queue->last_cluster, 0 };
    batch = batch_create(queue, job, count);
    TAILQ_INSERT_TAIL(&job.template->idle, batch, link);
}

void sim_queue_return(struct sim_queue *queue, struct sim_job job)
{
    struct job_batch *batch = batch_create(queue, job, 1);

    TAILQ_INSERT_HEAD(&job.template->idle, batch, link);
}

void sim_queue_withdraw(struct job_template *template)
{
    struct job_batch *batch, *next;

    TAILQ_FOREACH_SAFE (batch, &template->idle, link, next)
        free(batch);
    TAILQ_INIT(&template->idle);
    template->idle_count = 0;
}

const requestvec *sim_queue_requests(struct sim_queue *queue)
{
    queue->requests.count = 0;
    vec_foreach (listed, &queue->listed) {
        struct job_template *template = *listed;

        template->is_listed = template->idle_count > 0;
        if (!template->is_listed)
            continue;
        queue->listed.items[queue->requests.count] = template;
        vec_push(
            &queue->requests,
            (struct request){ .job = template->ad,
                              .first = TAILQ_FIRST(&template->idle)->first.id,
                              .count = (uint32_t)fmin((double)template->idle_count, INT32_MAX / 2.0),
                              .protocol = CLAIM_ANY });
    }
    queue->listed.count = queue->requests.count;
    return &queue->requests;
}

static double draw_run_time(struct job_template *template)
{
    const struct run_times *times = &template->run_times;
    double radius = sqrt(-2 * log(1 - rng_fraction(&template->rng))); /* Box and Muller's method */
    double normal = radius * cos(2 * M_PI * rng_fraction(&template->rng));
    double drawn = times->mean * exp(times->sigma * (normal - times->sigma / 2));

    return fmax(fmin(drawn, times->longest), 1);
}

struct sim_job sim_queue_take(struct sim_queue *queue, size_t request)
{
    struct job_template *template = queue->listed.items[request];
    struct job_batch *batch = TAILQ_FIRST(&template->idle);
    struct sim_job job = batch->first;

    template->idle_count--;
    batch->first.id.proc++;
    if (--batch->count == 0) {
        TAILQ_REMOVE(&template->idle, batch, link);
        free(batch);
    }
    if (job.run_s == 0)
        job.run_s = draw_run_time(template);
    return job;
}

void sim_queue_count_idle(const struct sim_queue *queue, struct sim_result *result)
{
    vec_foreach (template, &queue->listed) {
        if ((*template)->idle_count > 0)
            result_jobs_left_idle(result, (*template)->size[RESOURCE_CPUS], (*template)->idle_count);
    }
}
