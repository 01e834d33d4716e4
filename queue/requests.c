/*
 * requests.c - the waiting jobs as requests: runs of consecutive procs of one autocluster. No run
 * leaves its block of procs, so a change to one job costs a look at one block of one cluster.
 */
#include "base/map.h"
#include "pool/autocluster.h"
#include "queue/internal.h"

enum {
    BLOCK_PROCS = 256
};

struct run_finder {
    struct queue *queue;
    void *source;
    const struct job *last;
    uint32_t last_autocluster;
    requestvec runs;
};

static void note_block(struct queue *queue, struct cluster *cluster, size_t block)
{
    while (cluster->blocks.count <= block)
        vec_push(&cluster->blocks, (struct request_block){ 0 });
    if (!cluster->blocks.items[block].has_changed)
        vec_push(&queue->changed_blocks,
                 (struct job_id){ cluster->id, (int32_t)(block * BLOCK_PROCS) });
    cluster->blocks.items[block].has_changed = true;
}

static void forget_links(struct queue *queue, struct cluster *cluster, bool keeps_breaks)
{
    for (size_t proc = 0; proc < cluster->jobs.count; proc++) {
        struct job *job = cluster->jobs.items[proc];

        if (job != NULL && !(keeps_breaks && job->run_link == RUN_BREAKS)) {
            job->run_link = RUN_UNKNOWN;
            note_block(queue, cluster, proc / BLOCK_PROCS);
        }
    }
}

void requests_note_cluster(struct queue *queue, struct cluster *cluster)
{
    forget_links(queue, cluster, false);
}

void job_touch(struct queue *queue, struct job *job)
{
    struct job *next = queue_find(queue, job_id_after(job->id));

    note_block(queue, queue_find_cluster(queue, job->id.cluster),
               (size_t)job->id.proc / BLOCK_PROCS);
    job->run_link = RUN_UNKNOWN;
    if (next != NULL)
        next->run_link = RUN_UNKNOWN;
}

void requests_forget_cluster(struct queue *queue, const struct cluster *cluster)
{
    vec_foreach (block, &cluster->blocks) {
        vec_foreach (id, &block->ids)
            vec_push(&queue->ended_requests, *id);
    }
}

static bool continues_run(struct run_finder *finder, const struct job *previous, struct job *job)
{
    struct queue *queue = finder->queue;
    uint32_t previous_autocluster;

    if (job->run_link != RUN_UNKNOWN)
        return job->run_link == RUN_CONTINUES;
    if (queue->autoclusters == NULL)
        queue->autoclusters = autocluster_table_create(&queue->request_attributes);
    previous_autocluster = finder->last == previous
                               ? finder->last_autocluster
                               : autocluster_of(queue->autoclusters, previous->ad);
    finder->last = job;
    finder->last_autocluster = autocluster_of(queue->autoclusters, job->ad);
    job->run_link = finder->last_autocluster == previous_autocluster ? RUN_CONTINUES : RUN_BREAKS;
    return job->run_link == RUN_CONTINUES;
}

static void find_runs(struct run_finder *finder, const struct cluster *cluster, size_t first_proc)
{
    const struct job *previous = NULL;

    finder->runs.count = 0;
    for (size_t proc = first_proc; proc < first_proc + BLOCK_PROCS && proc < cluster->jobs.count;
         proc++) {
        struct job *job = cluster->jobs.items[proc];

        if (job != NULL && !job_is_waiting(job))
            job = NULL;
        if (job != NULL && previous != NULL && continues_run(finder, previous, job))
            vec_last(&finder->runs).count++;
        else if (job != NULL)
            vec_push(&finder->runs,
                     (struct request){ job->ad, job->id, .count = 1, .protocol = CLAIM_ALLOT,
                                       .source = finder->source });
        previous = job;
    }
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

/* Keeps the blocks that have changed and are not yet updated. */
static void end_update(struct queue *queue)
{
    struct job_id *blocks = queue->changed_blocks.items;

    queue->changed_blocks.count -= queue->blocks_updated;
    if (queue->changed_blocks.count > 0)
        memmove(blocks, blocks + queue->blocks_updated,
                queue->changed_blocks.count * sizeof(*blocks));
    queue->blocks_updated = queue->blocks_due = 0;
    autocluster_table_destroy(queue->autoclusters);
    queue->autoclusters = NULL;
}

static bool has_all_of(const strvec *names, const strvec *others)
{
    struct map known = { .ignore_case = true };
    bool has_all = true;

    vec_foreach (name, names)
        map_entry(&known, *name);
    vec_foreach (name, others)
        has_all &= map_has(&known, *name);
    map_free(&known, NULL);
    return has_all;
}

/* More attributes can part jobs, but join none. */
static void change_attributes(struct queue *queue, const strvec *attributes)
{
    bool keeps_breaks = has_all_of(attributes, &queue->request_attributes);

    end_update(queue);
    strvec_free(&queue->request_attributes);
    vec_foreach (name, attributes)
        vec_push(&queue->request_attributes, xstrdup(*name));
    vec_foreach (cluster, &queue->clusters)
        forget_links(queue, *cluster, keeps_breaks);
}

static void update_block(struct run_finder *finder, struct request_table *table,
                         struct job_id first)
{
    struct cluster *cluster = queue_find_cluster(finder->queue, first.cluster);
    struct request_block *block;

    if (cluster == NULL)
        return;
    block = &cluster->blocks.items[first.proc / BLOCK_PROCS];
    block->has_changed = false;
    find_runs(finder, cluster, (size_t)first.proc);
    request_table_replace_list(table, &block->ids, finder->runs.items, finder->runs.count);
}

enum request_update queue_update_requests(struct queue *queue, const strvec *attributes,
                                          struct request_table *table, void *source,
                                          bool (*must_pause)(void *source))
{
    struct run_finder finder = { queue, .source = source };

    if (!same_names(attributes, &queue->request_attributes))
        change_attributes(queue, attributes);
    if (queue->blocks_due == 0)
        queue->blocks_due = queue->changed_blocks.count;
    while (queue->ended_requests.count > 0)
        request_table_remove(table, vec_pop(&queue->ended_requests));
    while (queue->blocks_updated < queue->changed_blocks.count) {
        update_block(&finder, table, queue->changed_blocks.items[queue->blocks_updated++]);
        if (must_pause(source))
            break;
    }
    vec_free(&finder.runs);
    if (queue->blocks_updated < queue->blocks_due)
        return REQUESTS_PAUSED;
    end_update(queue);
    return queue->changed_blocks.count > 0 ? REQUESTS_BEHIND : REQUESTS_CURRENT;
}

request_id queue_request_of(const struct queue *queue, const struct request_table *table,
                            const struct job *job)
{
    const struct cluster *cluster = queue_find_cluster(queue, job->id.cluster);
    const request_idvec *ids = &cluster->blocks.items[job->id.proc / BLOCK_PROCS].ids;
    size_t low = 0, high = ids->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct request *request = request_table_get(table, ids->items[middle]);

        if (job_run_has(request->first, request->count, job->id))
            return ids->items[middle];
        if (request->first.proc < job->id.proc)
            low = middle + 1;
        else
            high = middle;
    }
    return NO_REQUEST;
}
