/* cluster.c - the jobs in memory: clusters in the order of their ids, and the counts. */
#include <sys/param.h>

#include "pool/attr_names.h"
#include "queue/internal.h"

static enum job_status status_of(const struct ad *ad)
{
    int64_t status = ad_int(ad, ATTR_JOB_STATUS, JOB_IDLE);

    return status >= JOB_IDLE && status <= JOB_HELD ? (enum job_status)status : JOB_HELD;
}

struct cluster *cluster_create(int32_t id, const struct ad *ad)
{
    struct cluster *cluster = xcalloc(1, sizeof(*cluster));

    cluster->id = id;
    cluster->ad = ad;
    return cluster;
}

struct job *cluster_add_job(struct cluster *cluster, int32_t proc, const struct ad *ad)
{
    struct job *job = xmalloc(sizeof(*job));

    *job = (struct job){ .ad = ad, .id = { cluster->id, proc }, .status = status_of(ad) };
    while (cluster->jobs.count < (size_t)proc)
        vec_push(&cluster->jobs, NULL);
    vec_push(&cluster->jobs, job);
    cluster->live++;
    return job;
}

static void job_destroy(struct job *job)
{
    if (job == NULL)
        return;
    claim_destroy(job->claim);
    ad_release(job->ad);
    free(job);
}

void cluster_destroy(struct cluster *cluster)
{
    vec_foreach (job, &cluster->jobs)
        job_destroy(*job);
    vec_free(&cluster->jobs);
    vec_foreach (block, &cluster->blocks)
        vec_free(&block->ids);
    vec_free(&cluster->blocks);
    ad_release(cluster->ad);
    free(cluster);
}

/* Of the first cluster whose id is not lower. */
static size_t cluster_index(const struct queue *queue, int32_t id)
{
    size_t low = 0;
    size_t high = queue->clusters.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (queue->clusters.items[middle]->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void queue_add_cluster(struct queue *queue, struct cluster *cluster)
{
    size_t at = cluster_index(queue, cluster->id);
    struct cluster **clusters;

    vec_push(&queue->clusters, cluster);
    clusters = queue->clusters.items;
    memmove(&clusters[at + 1], &clusters[at],
            (queue->clusters.count - 1 - at) * sizeof(struct cluster *));
    clusters[at] = cluster;
    requests_note_cluster(queue, cluster);
    vec_foreach (job, &cluster->jobs) {
        if (*job != NULL) {
            queue->counts[(*job)->status]++;
            (*job)->clock_shift = queue->clock_shift;
        }
    }
}

size_t queue_admit(struct queue *queue, const char *owner, ptrdiff_t jobs)
{
    struct map_entry *entry = map_entry(&queue->owners, owner);
    size_t count;

    if (entry->value == NULL)
        entry->value = xcalloc(1, sizeof(size_t));
    count = *(size_t *)entry->value += (size_t)jobs;
    queue->admitted += (size_t)jobs;
    if (count == 0)
        free(map_remove(&queue->owners, owner));
    return count;
}

struct job *queue_seek(const struct queue *queue, struct job_id id)
{
    for (size_t at = cluster_index(queue, id.cluster); at < queue->clusters.count; at++) {
        const struct cluster *cluster = queue->clusters.items[at];
        size_t proc = cluster->id == id.cluster && id.proc > 0 ? (size_t)id.proc : 0;

        for (; proc < cluster->jobs.count; proc++) {
            if (cluster->jobs.items[proc] != NULL)
                return cluster->jobs.items[proc];
        }
    }
    return NULL;
}

struct cluster *queue_find_cluster(const struct queue *queue, int32_t id)
{
    size_t at = cluster_index(queue, id);

    return at < queue->clusters.count && queue->clusters.items[at]->id == id
               ? queue->clusters.items[at]
               : NULL;
}

struct job *queue_find(const struct queue *queue, struct job_id id)
{
    const struct cluster *cluster = queue_find_cluster(queue, id.cluster);

    return cluster != NULL && (size_t)id.proc < cluster->jobs.count ? cluster->jobs.items[id.proc]
                                                                    : NULL;
}

void job_replace_ad(struct queue *queue, struct job *job, struct ad_builder *builder)
{
    const struct ad *before = job->ad;
    bool was_waiting = job_is_waiting(job);

    queue->counts[job->status]--;
    job->ad = ad_finish(builder);
    job->status = status_of(job->ad);
    queue->counts[job->status]++;
    job->clock_shift = MIN(job->clock_shift, queue->clock_shift);
    ad_release(before);
    if (was_waiting || job_is_waiting(job))
        job_touch(queue, job);
}

bool job_forget(struct queue *queue, struct job *job)
{
    size_t at = cluster_index(queue, job->id.cluster);
    struct cluster **clusters = queue->clusters.items;
    struct cluster *cluster = clusters[at];

    job_touch(queue, job);
    queue->counts[job->status]--;
    queue_admit(queue, job_owner(job->ad), -1);
    cluster->jobs.items[job->id.proc] = NULL;
    job_destroy(job);
    if (--cluster->live > 0)
        return false;
    queue->clusters.count--;
    memmove(&clusters[at], &clusters[at + 1],
            (queue->clusters.count - at) * sizeof(struct cluster *));
    requests_forget_cluster(queue, cluster);
    cluster_destroy(cluster);
    return true;
}
