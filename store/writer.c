#include "store/writer.h"

#include <bsd/sys/queue.h>
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/log.h"

enum {
    RETRY_INTERVAL_S = 1
};

struct statement {
    const char *sql;
    const struct sql_arg *args;
};

struct batch {
    TAILQ_ENTRY(batch) next;
    VEC(struct statement) statements;
    struct arena copies;
    enum batch_failure on_failure;
    batch_done *done;
    void *context;
    char *failure;
};

TAILQ_HEAD(batches, batch);

struct writer {
    pthread_t thread;
    int fd;
    size_t uncollected; /* the owner's */

    /* The thread's own. */
    struct store *store;
    struct batches retries;
    bool is_failing;

    pthread_mutex_t lock; /* guards all that follows */
    pthread_cond_t changed;
    struct batches waiting;
    struct batches attempted;
    bool stopping;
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
    vec_push(&batch->statements, (struct statement){ sql, copy });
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

struct group {
    const struct batches *retries;
    const struct batches *fresh;
};

static int run_group(void *context, struct store *store, struct allot_err *err)
{
    const struct group *group = context;

    if (run_batches(group->retries, store, err) < 0)
        return -1;
    return run_batches(group->fresh, store, err);
}

/* The batch itself goes back to the owner, with the failure. */
static void keep_for_retry(struct writer *writer, struct batch *batch)
{
    struct batch *retry = batch_create();

    *retry = (struct batch){ .statements = batch->statements, .copies = batch->copies };
    *batch = (struct batch){ .next = batch->next, .done = batch->done, .context = batch->context };
    TAILQ_INSERT_TAIL(&writer->retries, retry, next);
}

static void attempt(struct writer *writer, struct batches *fresh)
{
    struct group group = { &writer->retries, fresh };
    struct allot_err err;
    struct batch *batch;

    if (store_transact(writer->store, run_group, &group, &err) == 0) {
        if (writer->is_failing)
            log_info("writing to the disk works again");
        writer->is_failing = false;
        batches_free(&writer->retries);
        return;
    }
    if (!writer->is_failing)
        log_error("cannot write %s", err.text);
    writer->is_failing = true;
    TAILQ_FOREACH (batch, fresh, next) {
        if (batch->on_failure == BATCH_RETRY && batch->statements.count > 0)
            keep_for_retry(writer, batch);
        batch->failure = xstrdup(err.text);
    }
}

/* Holds the lock. Returns with new batches, when a retry is due, or to stop. */
static void await_work(struct writer *writer)
{
    struct timespec deadline;

    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += RETRY_INTERVAL_S;
    while (TAILQ_EMPTY(&writer->waiting) && !writer->stopping) {
        if (TAILQ_EMPTY(&writer->retries))
            pthread_cond_wait(&writer->changed, &writer->lock);
        else if (pthread_cond_timedwait(&writer->changed, &writer->lock, &deadline) != 0)
            return;
    }
}

static void *write_batches(void *context)
{
    struct writer *writer = context;
    bool last = false;

    pthread_mutex_lock(&writer->lock);
    while (!last) {
        struct batches fresh = TAILQ_HEAD_INITIALIZER(fresh);

        await_work(writer);
        last = writer->stopping;
        TAILQ_CONCAT(&fresh, &writer->waiting, next);
        pthread_mutex_unlock(&writer->lock);
        attempt(writer, &fresh);
        pthread_mutex_lock(&writer->lock);
        TAILQ_CONCAT(&writer->attempted, &fresh, next);
        pthread_cond_broadcast(&writer->changed);
        eventfd_write(writer->fd, 1);
    }
    pthread_mutex_unlock(&writer->lock);
    return NULL;
}

/* Signals are left to the owner's thread. */
static int start_thread(struct writer *writer)
{
    sigset_t all;
    sigset_t before;
    int rc;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    rc = pthread_create(&writer->thread, NULL, write_batches, writer);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return rc;
}

struct writer *writer_create(struct store *store)
{
    struct writer *writer = xcalloc(1, sizeof(*writer));
    pthread_condattr_t steady;

    writer->store = store;
    TAILQ_INIT(&writer->retries);
    TAILQ_INIT(&writer->waiting);
    TAILQ_INIT(&writer->attempted);
    pthread_mutex_init(&writer->lock, NULL);
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&writer->changed, &steady);
    pthread_condattr_destroy(&steady);
    writer->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (writer->fd < 0 || start_thread(writer) != 0)
        errx(EXIT_FAILURE, "cannot start a thread: out of memory or descriptors");
    return writer;
}

void writer_destroy(struct writer *writer)
{
    if (writer == NULL)
        return;
    writer_finish(writer);
    pthread_mutex_lock(&writer->lock);
    writer->stopping = true;
    pthread_cond_broadcast(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
    pthread_join(writer->thread, NULL);
    batches_free(&writer->retries);
    store_close(writer->store);
    pthread_cond_destroy(&writer->changed);
    pthread_mutex_destroy(&writer->lock);
    close(writer->fd);
    free(writer);
}

void writer_commit(struct writer *writer, struct batch *batch, enum batch_failure on_failure,
                   batch_done *done, void *context)
{
    batch->on_failure = on_failure;
    batch->done = done;
    batch->context = context;
    writer->uncollected++;
    pthread_mutex_lock(&writer->lock);
    TAILQ_INSERT_TAIL(&writer->waiting, batch, next);
    pthread_cond_broadcast(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
}

int writer_fd(const struct writer *writer)
{
    return writer->fd;
}

void writer_collect(struct writer *writer)
{
    struct batches attempted = TAILQ_HEAD_INITIALIZER(attempted);
    struct batch *batch;
    eventfd_t ignored;

    pthread_mutex_lock(&writer->lock);
    eventfd_read(writer->fd, &ignored);
    TAILQ_CONCAT(&attempted, &writer->attempted, next);
    pthread_mutex_unlock(&writer->lock);
    TAILQ_FOREACH (batch, &attempted, next) {
        writer->uncollected--;
        if (batch->done != NULL)
            batch->done(batch->context, batch->failure);
    }
    batches_free(&attempted);
}

void writer_finish(struct writer *writer)
{
    while (writer->uncollected > 0) {
        pthread_mutex_lock(&writer->lock);
        while (TAILQ_EMPTY(&writer->attempted))
            pthread_cond_wait(&writer->changed, &writer->lock);
        pthread_mutex_unlock(&writer->lock);
        writer_collect(writer);
    }
}
