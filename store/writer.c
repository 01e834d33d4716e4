#include "store/writer.h"

#include <event2/event.h>

#include "base/log.h"
#include "base/worker.h"

enum {
    RETRY_INTERVAL_S = 1
};

struct handed_batch {
    struct batch *batch;
    enum batch_failure on_failure;
    batch_done *done;
    void *context;
    char *failure;
};

typedef VEC(struct handed_batch) handed_batchvec;

struct writer {
    struct worker *worker;
    handed_batchvec waiting;
    bool is_busy;
    struct event *retry_timer; /* NULL until it is attached */
    writer_listener *listener;
    void *context;

    /* The worker's while it is busy. */
    struct store *store; /* one of these two is NULL */
    struct journal *journal;
    struct batch *retries;
    handed_batchvec fresh;
    bool is_failing;
};

static bool has_retries(const struct writer *writer)
{
    return batch_bytes(writer->retries).len > 0;
}

static void forget_retries(struct writer *writer)
{
    batch_destroy(writer->retries);
    writer->retries = batch_create();
}

static int run_plainly(void *batch, struct store *store, struct allot_err *err)
{
    return batch_run(batch_bytes(batch), store, err);
}

static int commit(struct writer *writer, struct batch *batch, struct allot_err *err)
{
    return writer->journal != NULL ? journal_commit(writer->journal, batch_bytes(batch), err)
                                   : store_transact(writer->store, run_plainly, batch, err);
}

static int commit_together(struct writer *writer, struct allot_err *err)
{
    struct batch *all = batch_create();
    int rc;

    vec_foreach (handed, &writer->fresh)
        batch_append(all, handed->batch);
    rc = commit(writer, all, err);
    batch_destroy(all);
    return rc;
}

/* `err` has the cause already if there are retries. Returns whether all were committed. */
static bool commit_each(struct writer *writer, struct allot_err *err)
{
    bool has_failed = has_retries(writer);

    vec_foreach (handed, &writer->fresh) {
        if (!has_retries(writer) && commit(writer, handed->batch, err) == 0)
            continue;
        has_failed = true;
        handed->failure = xstrdup(err->text);
        if (handed->on_failure == BATCH_RETRY)
            batch_append(writer->retries, handed->batch);
    }
    return !has_failed;
}

static void attempt(void *task)
{
    struct writer *writer = task;
    struct allot_err err;
    bool is_stored = false;

    if (has_retries(writer) && commit(writer, writer->retries, &err) == 0)
        forget_retries(writer);
    if (!has_retries(writer) && writer->fresh.count > 1)
        is_stored = commit_together(writer, &err) == 0;
    if (!is_stored)
        is_stored = commit_each(writer, &err);
    if (has_retries(writer) && writer->journal != NULL)
        journal_abandon(writer->journal, err.text);
    if (is_stored && writer->is_failing)
        log_info("writing to the disk works again");
    else if (!is_stored && !writer->is_failing)
        log_error("cannot write %s", err.text);
    writer->is_failing = !is_stored;
}

static void report_attempt(void *task);

static void begin_attempt(struct writer *writer)
{
    if (writer->is_busy)
        return;
    writer->is_busy = true;
    writer->fresh = writer->waiting;
    writer->waiting = (handed_batchvec){ 0 };
    worker_submit(writer->worker, attempt, report_attempt, writer);
}

static void report_attempt(void *task)
{
    struct writer *writer = task;
    handed_batchvec attempted = writer->fresh;

    writer->is_busy = false;
    if (writer->waiting.count > 0)
        begin_attempt(writer);
    else if (has_retries(writer) && writer->retry_timer != NULL)
        evtimer_add(writer->retry_timer, &(struct timeval){ .tv_sec = RETRY_INTERVAL_S });
    vec_foreach (handed, &attempted) {
        if (handed->done != NULL)
            handed->done(handed->context, handed->failure);
        batch_destroy(handed->batch);
        free(handed->failure);
    }
    vec_free(&attempted);
    if (writer->listener != NULL)
        writer->listener(writer->context);
}

static void on_retry_due(evutil_socket_t fd, short what, void *writer)
{
    (void)fd;
    (void)what;
    begin_attempt(writer);
}

struct writer *writer_create(struct store *store)
{
    struct writer *writer = xcalloc(1, sizeof(*writer));

    writer->worker = worker_create(NULL);
    writer->store = store;
    writer->retries = batch_create();
    return writer;
}

struct writer *writer_create_for_journal(struct journal *journal)
{
    struct writer *writer = writer_create(NULL);

    writer->journal = journal;
    return writer;
}

void writer_attach(struct writer *writer, struct event_base *events)
{
    worker_attach(writer->worker, events);
    writer->retry_timer = must_alloc(evtimer_new(events, on_retry_due, writer));
}

void writer_listen(struct writer *writer, writer_listener *listener, void *context)
{
    writer->listener = listener;
    writer->context = context;
}

void writer_destroy(struct writer *writer)
{
    if (writer == NULL)
        return;
    writer_finish(writer);
    if (has_retries(writer))
        begin_attempt(writer);
    worker_destroy(writer->worker);
    if (writer->retry_timer != NULL)
        event_free(writer->retry_timer);
    batch_destroy(writer->retries);
    store_close(writer->store);
    free(writer);
}

void writer_commit(struct writer *writer, struct batch *batch, enum batch_failure on_failure,
                   batch_done *done, void *context)
{
    vec_push(&writer->waiting, (struct handed_batch){ batch, on_failure, done, context, NULL });
    begin_attempt(writer);
}

void writer_finish(struct writer *writer)
{
    worker_finish(writer->worker);
}
