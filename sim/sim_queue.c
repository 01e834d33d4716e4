#include "sim/sim_queue.h"

#include <math.h>

#include "pool/ad_type_names.h"
#include "pool/attr_names.h"

#define SIM_DOMAIN "sim"

/* Jobs that were submitted together: `first` and the procs after it. */
struct idle_batch {
    TAILQ_ENTRY(idle_batch) link;
    struct sim_job first;
    uint32_t count;
    request_id request;
};

struct sim_queue {
    const struct virtual_clock *clock;
    struct sim_result *result;
    struct rng rng;
    templatevec templates;
    templatevec waiting; /* all that have idle jobs, and some that lately had */
    int32_t last_cluster;
    void (*grew)(void *context);
    void *context;

    struct request_table *table; /* or NULL */
    void *source;
    VEC(struct idle_batch *) by_request; /* NULL where there is none */
    request_idvec new_requests;
};

struct sim_queue *sim_queue_create(const struct virtual_clock *clock, struct sim_result *result,
                                   uint64_t seed)
{
    struct sim_queue queue = { clock, result, .rng = { seed } };

    return xmemdup(&queue, sizeof(queue));
}

static void remove_batch(struct sim_queue *queue, struct idle_batch *batch)
{
    if (queue->table != NULL) {
        request_table_remove(queue->table, batch->request);
        queue->by_request.items[batch->request] = NULL;
    }
    TAILQ_REMOVE(&batch->first.template->idle, batch, link);
    free(batch);
}

static void empty_line(struct sim_queue *queue, struct job_template *template)
{
    struct idle_batch *batch, *next;

    TAILQ_FOREACH_SAFE (batch, &template->idle, link, next)
        remove_batch(queue, batch);
    template->idle_count = 0;
}

void sim_queue_destroy(struct sim_queue *queue)
{
    if (queue == NULL)
        return;
    vec_foreach (template, &queue->templates) {
        empty_line(queue, *template);
        ad_release((*template)->ad);
        free((*template)->submitter);
        free(*template);
    }
    vec_free(&queue->templates);
    vec_free(&queue->waiting);
    vec_free(&queue->by_request);
    vec_free(&queue->new_requests);
    free(queue);
}

void sim_queue_listen(struct sim_queue *queue, void (*grew)(void *context), void *context)
{
    queue->grew = grew;
    queue->context = context;
}

void sim_queue_use_table(struct sim_queue *queue, struct request_table *table, void *source)
{
    queue->table = table;
    queue->source = source;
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

    ad_set_string(ad, ATTR_MY_TYPE, ADTYPE_JOB);
    ad_set_string(ad, ATTR_OWNER, owner);
    ad_set_string(ad, ATTR_USER, user);
    if (group != NULL) {
        char *account = xasprintf("%s.%s", group, owner);

        ad_set_string(ad, ATTR_ACCT_GROUP, group);
        ad_set_string(ad, ATTR_ACCOUNTING_GROUP, account);
        free(account);
    }
    ad_set_int(ad, ATTR_JOB_STATUS, JOB_IDLE);
    ad_set_real(ad, ATTR_RANK, 0);
    job_ad_set_plain_requirements(ad);
    free(user);
    return ad;
}

static const char *const request_names[] = { ATTR_REQUEST_CPUS, ATTR_REQUEST_MEMORY,
                                             ATTR_REQUEST_DISK };

void job_ad_set_size(struct ad_builder *ad, const double size[STANDARD_RESOURCES])
{
    for (size_t i = 0; i < STANDARD_RESOURCES; i++)
        ad_set_value(ad, request_names[i], value_of_amount(ceil(size[i])));
}

struct job_template *sim_queue_add_template(struct sim_queue *queue, const struct ad *ad)
{
    struct job_template *template = xcalloc(1, sizeof(*template));
    struct buf submitter = { 0 };

    job_submitter(&submitter, ad, SIM_DOMAIN);
    template->submitter = buf_take(&submitter);
    template->ad = ad;
    for (size_t i = 0; i < STANDARD_RESOURCES; i++)
        template->size[i] = ad_real(template->ad, request_names[i], 1);
    template->rng.state = rng_next(&queue->rng);
    TAILQ_INIT(&template->idle);
    vec_push(&queue->templates, template);
    return template;
}

static struct request request_for(const struct sim_job *first, uint64_t count)
{
    return (struct request){ .job = first->template->ad,
                             .first = first->id,
                             .count = (uint32_t)fmin((double)count, INT32_MAX / 2.0),
                             .protocol = CLAIM_ANY };
}

static void add_request(struct sim_queue *queue, struct idle_batch *batch)
{
    struct request request = request_for(&batch->first, batch->count);

    request.source = queue->source;
    batch->request = request_table_add(queue->table, &request);
    while (queue->by_request.count <= batch->request)
        vec_push(&queue->by_request, NULL);
    queue->by_request.items[batch->request] = batch;
    vec_push(&queue->new_requests, batch->request);
}

static void add_batch(struct sim_queue *queue, struct sim_job first, uint32_t count, bool in_front)
{
    struct job_template *template = first.template;
    struct idle_batch *batch = xmalloc(sizeof(*batch));

    *batch = (struct idle_batch){ .first = first, .count = count };
    if (in_front)
        TAILQ_INSERT_HEAD(&template->idle, batch, link);
    else
        TAILQ_INSERT_TAIL(&template->idle, batch, link);
    if (queue->table != NULL)
        add_request(queue, batch);
    if (!template->is_waiting)
        vec_push(&queue->waiting, template);
    template->is_waiting = true;
    template->idle_count += count;
    queue->grew(queue->context);
}

void sim_queue_submit(struct sim_queue *queue, struct sim_job job, uint32_t count)
{
    queue->last_cluster = queue->last_cluster % INT32_MAX + 1;
    job.id = (struct job_id){ queue->last_cluster, 0 };
    job.submitted_at = queue->clock->now;
    job.expected = (struct start_estimate){ 0 };
    add_batch(queue, job, count, false);
}

void sim_queue_submit_endless(struct sim_queue *queue, struct sim_job job, uint32_t count)
{
    job.template->is_endless = true;
    sim_queue_submit(queue, job, count);
}

void sim_queue_tell_new(struct sim_queue *queue,
                        void (*expect)(void *context, request_id request, struct sim_job *job),
                        void *context)
{
    vec_foreach (request, &queue->new_requests) {
        if (queue->by_request.items[*request] != NULL)
            expect(context, *request, &queue->by_request.items[*request]->first);
    }
    queue->new_requests.count = 0;
}

void sim_queue_return(struct sim_queue *queue, struct sim_job job)
{
    job.expected = (struct start_estimate){ 0 };
    add_batch(queue, job, 1, true);
}

void sim_queue_end_wait(struct sim_queue *queue, const struct sim_job *job, uint32_t count,
                        enum wait_ending ending)
{
    const struct run_times *times = &job->template->run_times;

    result_judge_estimate(queue->result, queue->clock->now, &job->expected,
                          virtual_clock_epoch(queue->clock), ending);
    result_add_wait(queue->result, queue->clock->now,
                    (struct job_wait){
                        .ending = ending,
                        .cores = job->template->size[RESOURCE_CPUS],
                        .waited_s = queue->clock->now - job->submitted_at,
                        .run_s = job->run_s > 0 ? job->run_s : fmin(times->mean, times->longest),
                        .count = count,
                    });
}

static void end_waits(struct sim_queue *queue, struct job_template *template,
                      enum wait_ending ending)
{
    const struct idle_batch *batch;

    TAILQ_FOREACH (batch, &template->idle, link)
        sim_queue_end_wait(queue, &batch->first, batch->count, ending);
    empty_line(queue, template);
}

void sim_queue_withdraw(struct sim_queue *queue, struct job_template *template)
{
    template->is_endless = false;
    end_waits(queue, template, WAIT_WITHDRAWN);
}

void sim_queue_end_run(struct sim_queue *queue)
{
    vec_foreach (template, &queue->waiting)
        end_waits(queue, *template, WAIT_CUT_SHORT);
}

const templatevec *sim_queue_waiting(struct sim_queue *queue)
{
    size_t kept = 0;

    vec_foreach (template, &queue->waiting) {
        (*template)->is_waiting = (*template)->idle_count > 0;
        if ((*template)->is_waiting)
            queue->waiting.items[kept++] = *template;
    }
    queue->waiting.count = kept;
    return &queue->waiting;
}

struct request sim_queue_request(const struct job_template *template)
{
    return request_for(&TAILQ_FIRST(&template->idle)->first, template->idle_count);
}

static double draw_run_time(struct job_template *template)
{
    const struct run_times *times = &template->run_times;
    double radius = sqrt(-2 * log(1 - rng_fraction(&template->rng))); /* Box and Muller's method */
    double normal = radius * cos(2 * M_PI * rng_fraction(&template->rng));
    double drawn = times->mean * exp(times->sigma * (normal - times->sigma / 2));

    return fmax(fmin(drawn, times->longest), 1);
}

static struct sim_job take_first(struct sim_queue *queue, struct idle_batch *batch)
{
    struct job_template *template = batch->first.template;
    struct sim_job job = batch->first;

    template->idle_count--;
    batch->first.id.proc++;
    batch->first.expected = (struct start_estimate){ 0 };
    if (--batch->count == 0)
        remove_batch(queue, batch);
    else if (queue->table != NULL)
        request_table_recount(queue->table, batch->request, batch->first.id, batch->count);
    if (job.run_s > 0)
        return job;
    if (template->is_endless)
        sim_queue_submit(queue, job, 1);
    job.run_s = draw_run_time(template);
    return job;
}

struct sim_job sim_queue_take(struct sim_queue *queue, struct job_template *template)
{
    return take_first(queue, TAILQ_FIRST(&template->idle));
}

struct sim_job sim_queue_take_matched(struct sim_queue *queue, request_id request)
{
    return take_first(queue, queue->by_request.items[request]);
}
