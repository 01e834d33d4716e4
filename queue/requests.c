/* requests.c - waiting jobs as runs of like ones, worked out anew only where something changed. */
#include "pool/autocluster.h"
#include "queue/internal.h"

struct comparer {
    const strvec *attributes;
    struct autocluster_table
        *autoclusters; /* made at first need, and dropped so that it cannot grow for ever */
    const struct job *last;
    uint32_t last_autocluster;
};

static bool is_like_previous(struct comparer *comparer, const struct job *previous, struct job *job)
{
    uint32_t previous_autocluster;

    if (job->likeness != LIKENESS_UNKNOWN)
        return job->likeness == LIKE_PREVIOUS;
    if (comparer->autoclusters == NULL)
        comparer->autoclusters = autocluster_table_create(comparer->attributes);
    previous_autocluster = comparer->last == previous
                               ? comparer->last_autocluster
                               : autocluster_of(comparer->autoclusters, previous->ad);
    comparer->last = job;
    comparer->last_autocluster = autocluster_of(comparer->autoclusters, job->ad);
    job->likeness =
        comparer->last_autocluster == previous_autocluster ? LIKE_PREVIOUS : UNLIKE_PREVIOUS;
    return job->likeness == LIKE_PREVIOUS;
}

static void find_runs(struct cluster *cluster, struct comparer *comparer)
{
    const struct job *previous = NULL;

    cluster->requests.count = 0;
    vec_foreach (entry, &cluster->jobs) {
        struct job *job = *entry != NULL && job_is_waiting(*entry) ? *entry : NULL;

        if (job != NULL && previous != NULL && is_like_previous(comparer, previous, job))
            vec_last(&cluster->requests).count++;
        else if (job != NULL)
            vec_push(&cluster->requests,
                     (struct request){
                         .job = job->ad, .first = job->id, .count = 1, .protocol = CLAIM_ALLOT });
        previous = job;
    }
    cluster->requests_are_current = true;
}

static bool same_names(const strvec *a, const strvec *b)
{
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++) {
        if (strcmp(a->items[i], b->items[i]) != 0)
            return false;
    }
    return true;
}

static void change_attributes(struct queue *queue, const strvec *attributes)
{
    strvec_free(&queue->request_attributes);
    vec_foreach (name, attributes)
        vec_push(&queue->request_attributes, xstrdup(*name));
    vec_foreach (cluster, &queue->clusters) {
        (*cluster)->requests_are_current = false;
        vec_foreach (job, &(*cluster)->jobs) {
            if (*job != NULL)
                (*job)->likeness = LIKENESS_UNKNOWN;
        }
    }
}

void queue_requests(struct queue *queue, const strvec *attributes, requestvec *requests)
{
    struct comparer comparer = { .attributes = attributes };

    if (!same_names(attributes, &queue->request_attributes))
        change_attributes(queue, attributes);
    vec_foreach (cluster, &queue->clusters) {
        if (!(*cluster)->requests_are_current)
            find_runs(*cluster, &comparer);
        vec_foreach (request, &(*cluster)->requests)
            vec_push(requests, *request);
    }
    autocluster_table_destroy(comparer.autoclusters);
}
