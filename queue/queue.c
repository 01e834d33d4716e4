#include "queue/internal.h"

struct queue *queue_open(const char *path, struct ad_store *store, struct queue_rules *rules,
                         struct allot_err *err)
{
    struct queue *queue = xcalloc(1, sizeof(*queue));
    struct store *file = store_open(path, &queue_schema, err);

    queue->store = store;
    queue->rules = rules;
    queue->changes = batch_create();
    if (file == NULL)
        goto failed;
    queue->reader = store_open_reader(path, err);
    if (queue->reader == NULL)
        goto failed;
    if (queue_load(queue, err) < 0 || claims_load(queue, err) < 0) {
        err_prefix(err, "cannot load %s", path);
        goto failed;
    }
    queue->writer = writer_create(file);
    queue_commit(queue, NULL, NULL);
    return queue;
failed:
    queue_close(queue);
    store_close(file);
    return NULL;
}

void queue_close(struct queue *queue)
{
    if (queue == NULL)
        return;
    if (queue->writer != NULL) {
        queue_commit(queue, NULL, NULL);
        writer_finish(queue->writer);
    }
    /* The last connection to close tidies the write-ahead log away, which a reader cannot. */
    store_close(queue->reader);
    writer_destroy(queue->writer);
    batch_destroy(queue->changes);
    vec_foreach (cluster, &queue->clusters)
        cluster_destroy(*cluster);
    vec_free(&queue->clusters);
    map_free(&queue->owners, free);
    strvec_free(&queue->request_attributes);
    vec_free(&queue->changed_blocks);
    vec_free(&queue->ended_requests);
    queue_rules_destroy(queue->rules);
    free(queue);
}

void queue_set_rules(struct queue *queue, struct queue_rules *rules)
{
    queue_rules_destroy(queue->rules);
    queue->rules = rules;
}

const struct queue_rules *queue_rules(const struct queue *queue)
{
    return queue->rules;
}

void queue_note_clock_step(struct queue *queue, int64_t step)
{
    queue->clock_shift += step;
}

void queue_commit(struct queue *queue, batch_done *done, void *context)
{
    writer_commit(queue->writer, queue->changes, BATCH_RETRY, done, context);
    queue->changes = batch_create();
}

struct writer *queue_writer(struct queue *queue)
{
    return queue->writer;
}

struct store *queue_reader(struct queue *queue)
{
    return queue->reader;
}

size_t queue_count(const struct queue *queue, enum job_status status)
{
    return queue->counts[status];
}
