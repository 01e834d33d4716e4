/*
 * A pack is open from before its first byte until its rows have been committed. So one that was in
 * the folder, is then found not to be open, and still has no row after that, will never have one.
 *
 * That holds for this queue. But this may be an old copy of it, started by mistake on the live
 * one's spool. So a pack that this run has neither made nor seen in use is left for a week.
 */
#include "allotd/services/jobs/spool_sweep.h"

#include "allotd/server/timer.h"
#include "base/log.h"
#include "base/map.h"
#include "base/worker.h"
#include "queue/spool.h"

#define REST_MIN_S 10.0
/* It rests for this many times as long as it took to find the packs. */
#define REST_FACTOR 100.0
#define REST_MAX_S 600.0

struct spool_sweep {
    struct server *server;
    struct queue *queue;
    struct worker *worker;
    struct event *due;
    bool is_running;

    /* The worker's while it runs. */
    struct store *reader;
    struct map used; /* the names of those that an earlier search found in use */
    strvec unused;
    double search_s;
};

static void find_unused(void *context)
{
    struct spool_sweep *sweep = context;
    double began_at = clock_steady();
    struct allot_err err;
    strvec names = { 0 };

    if (packs_list(queue_packs(sweep->queue), &names, &err) < 0)
        log_error("%s", err.text);
    vec_foreach (name, &names) {
        if (spool_may_use_pack(sweep->reader, *name))
            map_entry(&sweep->used, *name);
        else if (map_has(&sweep->used, *name) ||
                 packs_is_own_or_old(queue_packs(sweep->queue), *name))
            vec_push(&sweep->unused, xstrdup(*name));
    }
    strvec_free(&names);
    sweep->search_s = clock_steady() - began_at;
}

static void remove_unused(void *context)
{
    struct spool_sweep *sweep = context;
    struct allot_err err;

    vec_foreach (name, &sweep->unused) {
        if (*name == NULL || spool_may_use_pack(sweep->reader, *name))
            continue;
        if (packs_remove(queue_packs(sweep->queue), *name, &err) < 0) {
            log_error("%s", err.text);
            return;
        }
        map_remove(&sweep->used, *name);
    }
}

static void rest(void *context)
{
    struct spool_sweep *sweep = context;

    strvec_free(&sweep->unused);
    sweep->is_running = false;
    timer_set_at(sweep->due, clock_steady() +
                                 fmin(fmax(REST_FACTOR * sweep->search_s, REST_MIN_S), REST_MAX_S));
}

/* After a failure the log may have rows that the file lacks. A backup has those of its moment. */
static void on_committed(void *context, const char *failure)
{
    struct spool_sweep *sweep = context;

    if (failure != NULL || server_counters(sweep->server)->backups_open > 0) {
        rest(sweep);
        return;
    }
    vec_foreach (name, &sweep->unused) {
        if (packs_has_open(queue_packs(sweep->queue), *name)) {
            free(*name);
            *name = NULL;
        }
    }
    worker_submit(sweep->worker, remove_unused, rest, sweep);
}

static void on_found(void *context)
{
    struct spool_sweep *sweep = context;

    if (sweep->unused.count > 0)
        queue_commit(sweep->queue, on_committed, sweep);
    else
        rest(sweep);
}

void spool_sweep_begin(struct spool_sweep *sweep)
{
    if (sweep->is_running)
        return;
    sweep->is_running = true;
    worker_submit(sweep->worker, find_unused, on_found, sweep);
}

static void on_due(evutil_socket_t fd, short what, void *sweep)
{
    (void)fd;
    (void)what;
    spool_sweep_begin(sweep);
}

struct spool_sweep *spool_sweep_create(struct server *server, struct queue *queue,
                                       struct allot_err *err)
{
    struct store *reader = store_open_reader(journal_path(queue_journal(queue)), err);
    struct spool_sweep *sweep;

    if (reader == NULL)
        return NULL;
    sweep = xmalloc(sizeof(*sweep));
    *sweep = (struct spool_sweep){
        .server = server,
        .queue = queue,
        .worker = worker_create(server_events(server)),
        .due = must_alloc(evtimer_new(server_events(server), on_due, sweep)),
        .reader = reader,
    };
    return sweep;
}

void spool_sweep_destroy(struct spool_sweep *sweep)
{
    if (sweep == NULL)
        return;
    worker_finish(sweep->worker);
    queue_finish(sweep->queue);
    worker_destroy(sweep->worker);
    event_free(sweep->due);
    store_close(sweep->reader);
    map_free(&sweep->used, NULL);
    free(sweep);
}
