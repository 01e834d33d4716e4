#include "allotd/services/jobs/delivery.h"

#include "base/local_account.h"
#include "base/log.h"
#include "base/worker.h"
#include "queue/log_entries.h"
#include "queue/output_files.h"
#include "queue/spool.h"

struct delivery {
    struct queue *queue;
    struct worker *worker;
    struct store *reader; /* the worker's */

    log_runvec runs; /* the worker's while there are any */
    int64_t last_entry;
    bool may_repeat; /* the entries are from before the start, and may have been written then */
};

struct output_task {
    const struct queue *queue;
    struct store *reader;
    struct job_id id;
    const struct ad *job;
    batch_done *done;
    void *context;
    int rc;
    struct allot_err err;
};

static int write_file(const struct output_task *task, const struct local_account *account,
                      const struct spool_file *file, struct allot_err *err)
{
    struct file_piece piece = { .kind = file->kind, .name = file->name, .mode = file->mode };
    char *path = job_output_path(task->job, &piece, NULL);
    struct buf bytes = { 0 };
    bool is_last = path == NULL;
    int rc = 0;

    for (; rc == 0 && !is_last; piece.offset += FILE_CHUNK_BYTES) {
        is_last = piece.offset + FILE_CHUNK_BYTES >= file->size;
        buf_truncate(&bytes, 0);
        rc = spool_read(queue_packs(task->queue), task->reader, task->id, file->id, piece.offset,
                        &bytes, err);
        piece.bytes = (struct span){ buf_text(&bytes), bytes.len };
        /* The spool's copy goes next, so this one must be on disk. */
        if (rc < 0 || journal_check(queue_journal(task->queue), err) < 0 ||
            local_account_enter(account, err) < 0 || output_write(path, &piece, is_last, err) < 0)
            rc = -1;
        local_account_leave(account);
    }
    buf_free(&bytes);
    free(path);
    return rc;
}

/* One file that fails does not keep the others from their places. */
static void write_output(void *context)
{
    struct output_task *task = context;
    struct local_account *account = NULL;
    spool_filevec files = { 0 };

    task->rc = spool_list_output(task->reader, task->id, &files, &task->err);
    if (task->rc == 0 && files.count > 0) {
        account = local_account_find(job_account(task->job), &task->err);
        task->rc = account != NULL ? 0 : -1;
    }
    for (size_t i = 0; account != NULL && i < files.count; i++) {
        if (write_file(task, account, &files.items[i], task->rc == 0 ? &task->err : NULL) < 0)
            task->rc = -1;
    }
    local_account_free(account);
    spool_files_free(&files);
}

static void output_written(void *context)
{
    struct output_task *task = context;

    task->done(task->context, task->rc < 0 ? task->err.text : NULL);
    ad_release(task->job);
    free(task);
}

void deliver_output(struct delivery *delivery, const struct job *job, batch_done *done,
                    void *context)
{
    struct output_task *task = xmalloc(sizeof(*task));

    *task = (struct output_task){ .queue = delivery->queue,
                                  .reader = delivery->reader,
                                  .id = job->id,
                                  .job = ad_keep(job->ad),
                                  .done = done,
                                  .context = context };
    worker_submit(delivery->worker, write_output, output_written, task);
}

static int write_run(const struct log_run *run, bool may_repeat, struct allot_err *err)
{
    struct local_account *account = local_account_find(run->account, err);
    struct span events = { buf_text(&run->events), run->events.len };
    int rc;

    if (account == NULL)
        return -1;
    rc = local_account_enter(account, err);
    if (rc == 0)
        rc = output_append_events(run->path, events, may_repeat, err);
    local_account_leave(account);
    local_account_free(account);
    return rc;
}

static void write_runs(void *context)
{
    struct delivery *delivery = context;
    struct allot_err err;

    vec_foreach (run, &delivery->runs) {
        run->is_written = journal_check(queue_journal(delivery->queue), &err) == 0 &&
                          write_run(run, delivery->may_repeat, &err) == 0;
        if (!run->is_written)
            log_warning("events for a job's Log wait to be fetched: %s", err.text);
    }
}

/* The commit brings the next call of deliver_log_entries(). */
static void runs_written(void *context)
{
    struct delivery *delivery = context;

    vec_foreach (run, &delivery->runs)
        log_entries_settle(delivery->queue, run);
    log_runs_free(&delivery->runs);
    queue_commit(delivery->queue, NULL, NULL);
}

static void deliver_log_entries(void *context)
{
    struct delivery *delivery = context;
    struct allot_err err;

    if (delivery->runs.count > 0)
        return;
    if (log_entries_due(queue_reader(delivery->queue), delivery->last_entry, &delivery->runs,
                        &err) < 0)
        log_error("cannot read %s", err.text);
    if (delivery->runs.count == 0) {
        delivery->may_repeat = false;
        return;
    }
    delivery->last_entry = vec_last(&delivery->runs).last;
    worker_submit(delivery->worker, write_runs, runs_written, delivery);
}

struct delivery *delivery_create(struct event_base *events, struct queue *queue,
                                 struct allot_err *err)
{
    struct store *reader = store_open_reader(journal_path(queue_journal(queue)), err);
    struct delivery *delivery;

    if (reader == NULL)
        return NULL;
    delivery = xmalloc(sizeof(*delivery));
    *delivery = (struct delivery){
        .queue = queue, .worker = worker_create(events), .reader = reader, .may_repeat = true
    };
    writer_listen(queue_writer(queue), deliver_log_entries, delivery);
    return delivery;
}

void delivery_destroy(struct delivery *delivery)
{
    if (delivery == NULL)
        return;
    writer_listen(queue_writer(delivery->queue), NULL, NULL);
    worker_destroy(delivery->worker);
    store_close(delivery->reader);
    free(delivery);
}
