#include "pool/autocluster.h"
#include "queue/internal.h"

static int load(struct queue *queue, const char *spool_dir, struct allot_err *err)
{
    const char *path = journal_path(queue->journal);

    if ((queue->reader = store_open_reader(path, err)) == NULL ||
        (queue->packs = packs_open(spool_dir, queue->journal, err)) == NULL)
        return -1;
    if (queue_load(queue, err) < 0 || claims_load(queue, err) < 0)
        return err_prefix(err, "cannot load %s", path);
    queue->writer = writer_create_for_journal(queue->journal);
    return spool_migrate(queue, err);
}

struct queue *queue_open(struct journal *journal, const char *spool_dir, struct ad_store *store,
                         struct queue_rules *rules, struct allot_err *err)
{
    struct queue *queue = xmalloc(sizeof(*queue));

    *queue = (struct queue){
        .store = store, .rules = rules, .journal = journal, .changes = batch_create()
    };
    if (load(queue, spool_dir, err) < 0) {
        queue_close(queue);
        return NULL;
    }
    queue_commit(queue, NULL, NULL);
    return queue;
}

void queue_close(struct queue *queue)
{
    if (queue == NULL)
        return;
    if (queue->writer != NULL) {
        queue_commit(queue, NULL, NULL);
        queue_finish(queue);
    }
    store_close(queue->reader);
    writer_destroy(queue->writer);
    batch_destroy(queue->changes);
    vec_foreach (cluster, &queue->clusters)
        cluster_destroy(*cluster);
    vec_free(&queue->clusters);
    packs_close(queue->packs);
    map_free(&queue->owners, free);
    map_foreach (names, &queue->accounting_names)
        map_free(names->value, NULL);
    map_free(&queue->accounting_names, free);
    strvec_free(&queue->request_attributes);
    autocluster_table_destroy(queue->autoclusters);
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

void queue_attach(struct queue *queue, struct event_base *events)
{
    packs_attach(queue->packs, events);
    writer_attach(queue->writer, events);
}

void queue_finish(struct queue *queue)
{
    packs_finish(queue->packs);
    writer_finish(queue->writer);
}

const struct journal *queue_journal(const struct queue *queue)
{
    return queue->journal;
}

const struct packs *queue_packs(const struct queue *queue)
{
    return queue->packs;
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
