#include "store/writer.h"

#include <bsd/sys/queue.h>
#include <event2/event.h>

#include "base/arena.h"
#include "base/log.h"
#include "base/worker.h"

enum {
    RETRY_INTERVAL_S = 1
};

struct batch_statement {
    const char *sql;
    const struct sql_arg *args;
};

struct batch {
    TAILQ_ENTRY(batch) next;
    VEC(struct batch_statement) statements;
    struct arena copies;
    enum batch_failure on_failure;
    batch_done *done;
    void *context;
    char *failure;
};

TAILQ_HEAD(batches, batch);

struct writer {
    struct worker *worker;
    struct batches waiting;
    bool is_busy;
    struct event *retry_timer; /* NULL until it is attached */
    writer_listener *listener;
    void *context;

    /* The worker's while it is busy. */
    struct store *store;
    struct batches retries;
    struct batches fresh;
    bool is_failing;
};

struct batch *batch_create(void)
{
    return xcalloc(1, sizeof(struct batch));
}

void batch_destroy(struct batch *batch)
{
    if (batch == NULL)
        return;
    vec_free(&batch->statements);
    arena_free(&batch->copies);
    free(batch->failure);
    free(batch);
}

void batch_add(struct batch *batch, const char *sql, const struct sql_arg *args)
{
    struct sql_arg *copy;
    size_t count = 0;

    while (args != NULL && args[count].type != SQL_END)
        count++;
    copy = arena_alloc(&batch->copies, count + 1, sizeof(*copy));
    for (size_t i = 0; i < count; i++) {
        copy[i] = args[i];
        if (args[i].type == SQL_TEXT || args[i].type == SQL_BLOB)
            copy[i].bytes.data = arena_strndup(
                &batch->copies, args[i].bytes.len > 0 ? args[i].bytes.data : "", args[i].bytes.len);
    }
    vec_push(&batch->statements, (struct batch_statement){ sql, copy });
}

void batch_append(struct batch *batch, const struct batch *more)
{
    vec_foreach (statement, &more->statements)
        batch_add(batch, statement->sql, statement->args);
}

static void batches_free(struct batches *batches)
{
    struct batch *batch;

    while ((batch = TAILQ_FIRST(batches)) != NULL) {
        TAILQ_REMOVE(batches, batch, next);
        batch_destroy(batch);
    }
}

static int run_batches(const struct batches *batches, struct store *store, struct allot_err *err)
{
    struct batch *batch;

    TAILQ_FOREACH (batch, batches, next) {
        vec_foreach (statement, &batch->statements) {
            if (store_run(store, statement->sql, statement->args, err) < 0)
                return -1;
        }
    }
    return 0;
}

static int run_group(void *context, struct store *store, struct allot_err *err)
{
    const struct writer *writer = context;

    if (run_batches(&writer->retries, store, err) < 0)
        return -1;
    return run_batches(&writer->fresh, store, err);
}

/* The batch itself goes back to the owner, with the failure. */
static void keep_for_retry(struct writer *writer, struct batch *batch)
{
    struct batch *retry = batch_create();

    *retry = (struct batch){ .statements = batch->statements, .copies = batch->copies };
    *batch = (struct batch){ .next = batch->next, .done = batch->done, .context = batch->context };
    TAILQ_INSERT_TAIL(&writer->retries, retry, next);
}

static void attempt(void *task)
{
    struct writer *writer = task;
    struct allot_err err;
    struct batch *batch;

    if (store_transact(writer->store, run_group, writer, &err) == 0) {
        if (writer->is_failing)
            log_info("writing to the disk works again");
        writer->is_failing = false;
        batches_free(&writer->retries);
        return;
    }
    if (!writer->is_failing)
        log_error("cannot write %s", err.text);
    writer->is_failing = true;
    TAILQ_FOREACH (batch, &writer->fresh, next) {
        if (batch->on_failure == BATCH_RETRY && batch->statements.count > 0)
            keep_for_retry(writer, batch);
        batch->failure = xstrdup(err.text);
    }
}

static void report_attempt(void *task);

static void begin_attempt(struct writer *writer)
{
    if (writer->is_busy)
        return;
    writer->is_busy = true;
    TAILQ_CONCAT(&writer->fresh, &writer->waiting, next);
    worker_submit(writer->worker, attempt, report_attempt, writer);
}

static void report_attempt(void *task)
{
    struct writer *writer = task;
    struct batches attempted = TAILQ_HEAD_INITIALIZER(attempted);
    struct batch *batch;

    TAILQ_CONCAT(&attempted, &writer->fresh, next);
    writer->is_busy = false;
    if (!TAILQ_EMPTY(&writer->waiting))
        begin_attempt(writer);
    else if (!TAILQ_EMPTY(&writer->retries) && writer->retry_timer != NULL)
        evtimer_add(writer->retry_timer, &(struct timeval){ .tv_sec = RETRY_INTERVAL_S });
    TAILQ_FOREACH (batch, &attempted, next) {
        if (batch->done != NULL)
            batch->done(batch->context, batch->failure);
    }
    batches_free(&attempted);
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
    TAILQ_INIT(&writer->waiting);
    TAILQ_INIT(&writer->retries);
    TAILQ_INIT(&writer->fresh);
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
    if (!TAILQ_EMPTY(&writer->retries))
        begin_attempt(writer);
    worker_destroy(writer->worker);
    if (writer->retry_timer != NULL)
        event_free(writer->retry_timer);
    batches_free(&writer->retries);
    store_close(writer->store);
    free(writer);
}

void writer_commit(struct writer *writer, struct batch *batch, enum batch_failure on_failure,
                   batch_done *done, void *context)
{
    batch->on_failure = on_failure;
    batch->done = done;
    batch->context = context;
    TAILQ_INSERT_TAIL(&writer->waiting, batch, next);
    begin_attempt(writer);
}

void writer_finish(struct writer *writer)
{
    worker_finish(writer->worker);
}
