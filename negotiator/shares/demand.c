#include "negotiator/shares/demand.h"

#include <strings.h>

#include "negotiator/shares/job_needs.h"

/* With fewer requests than this, finding the alike ones costs more than it saves. */
enum {
    SHAPES_WORTHWHILE = 64
};

static int compare_folded(const void *a, const void *b)
{
    return strcasecmp(*(char *const *)a, *(char *const *)b);
}

static void add_names(struct map *set, const strvec *names)
{
    for (size_t i = 0; i < names->count; i++)
        map_entry(set, names->items[i]);
}

strvec demand_job_attributes(const struct policy *policy, struct match_index *index)
{
    struct map set = { .ignore_case = true };
    struct ad_key keys[KEY_COUNT];
    strvec names = { 0 };

    attribute_keys(keys);
    for (size_t i = 0; i < JOB_KEY_COUNT; i++)
        map_entry(&set, keys[i].text);
    add_names(&set, match_index_significant_attributes(index));
    add_names(&set, &policy->job_attributes);
    map_foreach (entry, &set)
        vec_push(&names, xstrdup(entry->key));
    map_free(&set, NULL);
    vec_sort(&names, compare_folded);
    return names;
}

struct intake {
    struct cycle *cycle;
    uint32_t *shapes; /* by request; NULL if each request is an autocluster of its own */
    VEC(struct autocluster *) by_shape;
    struct buf name;
};

static struct autocluster *new_kind(struct intake *intake, const struct request *request)
{
    struct autocluster *autocluster = autocluster_read(intake->cycle, request, &intake->name);

    vec_push(&intake->cycle->autoclusters, autocluster);
    return autocluster;
}

static bool same_origin(const struct request *a, const struct request *b)
{
    return a->queue == b->queue && a->protocol == b->protocol && a->submitter == b->submitter;
}

static struct autocluster *kind_of(struct intake *intake, const struct request *request)
{
    if (intake->shapes == NULL)
        return new_kind(intake, request);

    size_t shape = intake->shapes[request - intake->cycle->input->requests];

    vec_reserve(&intake->by_shape, shape + 1);

    struct autocluster **link = &intake->by_shape.items[shape];

    while (*link != NULL && !same_origin((*link)->sample, request))
        link = &(*link)->same_shape;
    if (*link == NULL)
        *link = new_kind(intake, request);
    return *link;
}

void demand_read_requests(struct cycle *cycle)
{
    const struct cycle_input *input = cycle->input;
    struct intake intake = { .cycle = cycle };

    if (input->request_count >= SHAPES_WORTHWHILE) {
        strvec attributes = demand_job_attributes(cycle->policy, cycle->index);

        const struct ad **jobs = arena_alloc(cycle->scratch, input->request_count, sizeof(*jobs));

        for (size_t i = 0; i < input->request_count; i++)
            jobs[i] = input->requests[i].job;
        intake.shapes = arena_alloc(cycle->scratch, input->request_count, sizeof(*intake.shapes));
        match_index_sort_jobs(cycle->index, &attributes, jobs, input->request_count, intake.shapes);
        strvec_free(&attributes);
    }
    cycle->kind_of_request =
        arena_alloc(cycle->scratch, input->request_count, sizeof(*cycle->kind_of_request));
    for (size_t i = 0; i < input->request_count; i++) {
        struct autocluster *autocluster = kind_of(&intake, &input->requests[i]);

        cycle->kind_of_request[i] = autocluster;
        autocluster->idle_jobs += input->requests[i].count;
        if (autocluster->reason == NULL)
            autocluster->submitter->line_length++;
    }
    vec_free(&intake.by_shape);
    buf_free(&intake.name);
}

static int compare_waiting(const void *a, const void *b)
{
    const struct waiting *left = a;
    const struct waiting *right = b;

    if (left->queue_rank != right->queue_rank)
        return COMPARE(left->queue_rank, right->queue_rank);
    for (size_t i = 0; left->autocluster != right->autocluster && i < JOB_PRIORITY_COUNT; i++) {
        if (left->autocluster->priorities[i] != right->autocluster->priorities[i])
            return COMPARE(right->autocluster->priorities[i], left->autocluster->priorities[i]);
    }

    int order = job_id_compare(left->request->first, right->request->first);

    return order != 0 ? order : COMPARE(left->request->queue, right->request->queue);
}

/* Queues mostly send their jobs in order, which one pass shows. */
static void sort_line(struct submitter *submitter)
{
    for (size_t i = 1; i < submitter->line_length; i++) {
        if (compare_waiting(&submitter->line[i - 1], &submitter->line[i]) > 0) {
            qsort(submitter->line, submitter->line_length, sizeof(*submitter->line),
                  compare_waiting);
            return;
        }
    }
}

static void form_lines(struct cycle *cycle)
{
    for (size_t i = 0; i < cycle->submitter_count; i++) {
        struct submitter *submitter = cycle->submitters[i];

        submitter->line =
            arena_alloc(cycle->scratch, submitter->line_length, sizeof(*submitter->line));
        submitter->line_length = 0;
    }
    for (size_t i = 0; i < cycle->input->request_count; i++) {
        const struct request *request = &cycle->input->requests[i];
        struct autocluster *autocluster = cycle->kind_of_request[i];

        if (autocluster->reason == NULL)
            autocluster->submitter->line[autocluster->submitter->line_length++] = (struct waiting){
                .autocluster = autocluster,
                .request = request,
                .queue_rank = cycle->policy->demand.orders_across_queues ? 0 : request->queue,
            };
    }
    for (size_t i = 0; i < cycle->submitter_count; i++)
        sort_line(cycle->submitters[i]);
}

static void add_up_idle_jobs(struct cycle *cycle)
{
    vec_foreach (listed, &cycle->autoclusters) {
        const struct autocluster *autocluster = *listed;
        struct submitter *submitter = autocluster->submitter;

        if (autocluster->reason != NULL)
            continue;
        submitter->idle_jobs += autocluster->idle_jobs;
        submitter->idle_weight += autocluster->demand_weight * (double)autocluster->idle_jobs;
        submitter->group->idle_jobs += autocluster->idle_jobs;
        submitter->group->idle_cores +=
            weight_exact(autocluster->requests[RESOURCE_CPUS]) * (double)autocluster->idle_jobs;
    }
}

void demand_line_up(struct cycle *cycle)
{
    form_lines(cycle);
    add_up_idle_jobs(cycle);
    for (size_t i = 0; i < cycle->submitter_count; i++) {
        const struct submitter *submitter = cycle->submitters[i];
        double demand = cycle->policy->demand.is_weighted
                            ? submitter->used.weight + submitter->idle_weight
                            : submitter->used.slots + (double)submitter->idle_jobs;

        submitter->group->demand.own += demand;
        for (struct group *group = submitter->group; group != NULL; group = group->parent)
            group->demand.subtree += demand;
    }
}
