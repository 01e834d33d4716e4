#include "allotd/htcondor/schedd/resource_request_list.h"

#include <math.h>

#include "pool/attr_names.h"

static int compare_requests(const void *a, const void *b)
{
    return job_id_compare(((const struct resource_request *)a)->first,
                          ((const struct resource_request *)b)->first);
}

struct resource_request *resource_request_at(const struct resource_request_list *requests,
                                             struct job_id first)
{
    if (requests->by_first_job.count == 0)
        return NULL;
    return bsearch(&(struct resource_request){ .first = first }, requests->by_first_job.items,
                   requests->by_first_job.count, sizeof(struct resource_request), compare_requests);
}

struct resource_request *resource_request_like(const struct resource_request_list *requests,
                                               const struct ad *job)
{
    struct resource_request *same = resource_request_at(requests, job_id_in(job));
    int64_t autocluster = ad_int(job, ATTR_AUTO_CLUSTER_ID, -2);

    if (same != NULL)
        return same;
    vec_foreach (request, &requests->by_first_job) {
        if (ad_int(request->job, ATTR_AUTO_CLUSTER_ID, -1) == autocluster)
            return request;
    }
    return NULL;
}

void resource_request_list_drop(struct resource_request_list *requests)
{
    vec_foreach (request, &requests->by_first_job) {
        ad_release(request->job);
        free(request->rejection);
    }
    vec_free(&requests->by_first_job);
    *requests = (struct resource_request_list){ 0 };
}

/* The dedicated scheduler lists a parallel job once for each node that it lacks. */
static void merge_repeats(struct resource_request_list *requests)
{
    struct resource_request *merged = requests->by_first_job.items;
    size_t kept = 0;

    vec_foreach (request, &requests->by_first_job) {
        if (kept > 0 && compare_requests(&merged[kept - 1], request) == 0) {
            merged[kept - 1].count += request->count;
            ad_release(request->job);
        } else {
            merged[kept++] = *request;
        }
    }
    requests->by_first_job.count = kept;
}

void resource_request_list_adopt(struct resource_request_list *requests, advec *listed)
{
    resource_request_list_drop(requests);
    vec_foreach (job, listed) {
        int64_t count = ad_int(*job, ATTR_CONDOR_RESOURCE_COUNT, 1);

        vec_push(
            &requests->by_first_job,
            (struct resource_request){ ad_keep(*job), job_id_in(*job),
                                       .count = (int64_t)fmax(0, fmin((double)count, INT32_MAX)) });
        requests->widest_cores =
            fmax(requests->widest_cores, ad_real(*job, ATTR_REQUEST_CPUS, INFINITY));
    }
    vec_sort(&requests->by_first_job, compare_requests);
    merge_repeats(requests);
    advec_free(listed);
}
