#include "base/worker.h"

#include <event2/event.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/log.h"
#include "base/vec.h"

enum {
    STACK_BYTES = 16 << 20 /* deep expressions recurse, whatever limit the process was given */
};

struct chore {
    worker_step *run;
    worker_step *done;
    void *task;
};

typedef VEC(struct chore) chorevec;

struct worker {
    pthread_t thread;
    int bell; /* readable when `finished` has chores */
    struct event *rung;
    size_t unreported; /* chores whose `done` is still to come; for the loop alone */

    pthread_mutex_t lock; /* over what follows */
    pthread_cond_t changed;
    chorevec waiting;
    chorevec finished;
    bool is_stopping;
};

static void *work(void *argument)
{
    struct worker *worker = argument;

    pthread_mutex_lock(&worker->lock);
    while (!worker->is_stopping) {
        chorevec taken = worker->waiting;

        worker->waiting = (chorevec){ 0 };
        if (taken.count == 0)
            pthread_cond_wait(&worker->changed, &worker->lock);
        vec_foreach (chore, &taken) {
            pthread_mutex_unlock(&worker->lock);
            chore->run(chore->task);
            pthread_mutex_lock(&worker->lock);
            vec_push(&worker->finished, *chore);
            pthread_cond_broadcast(&worker->changed);
            eventfd_write(worker->bell, 1);
        }
        vec_free(&taken);
    }
    pthread_mutex_unlock(&worker->lock);
    return NULL;
}

static void report_finished(struct worker *worker, bool waits)
{
    chorevec finished;
    eventfd_t rings;

    pthread_mutex_lock(&worker->lock);
    while (waits && worker->finished.count == 0)
        pthread_cond_wait(&worker->changed, &worker->lock);
    finished = worker->finished;
    worker->finished = (chorevec){ 0 };
    eventfd_read(worker->bell, &rings);
    pthread_mutex_unlock(&worker->lock);

    worker->unreported -= finished.count;
    vec_foreach (chore, &finished) {
        if (chore->done != NULL)
            chore->done(chore->task);
    }
    vec_free(&finished);
}

static void on_rung(evutil_socket_t fd, short what, void *worker)
{
    (void)fd;
    (void)what;
    report_finished(worker, false);
}

bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    pthread_attr_t attributes;
    sigset_t all;
    bool started;

    sigfillset(&all);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setsigmask_np(&attributes, &all);
    started = pthread_create(thread, &attributes, run, argument) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

struct worker *worker_create(struct event_base *events)
{
    struct worker *worker = xcalloc(1, sizeof(*worker));

    pthread_mutex_init(&worker->lock, NULL);
    pthread_cond_init(&worker->changed, NULL);
    worker->bell = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    if (worker->bell < 0 || !thread_start(&worker->thread, work, worker)) {
        log_error("cannot start a thread: check the limits on processes and open files");
        exit(EXIT_FAILURE);
    }
    if (events != NULL)
        worker_attach(worker, events);
    return worker;
}

void worker_attach(struct worker *worker, struct event_base *events)
{
    worker->rung =
        must_alloc(event_new(events, worker->bell, EV_READ | EV_PERSIST, on_rung, worker));
    event_add(worker->rung, NULL);
}

void worker_destroy(struct worker *worker)
{
    if (worker == NULL)
        return;
    worker_finish(worker);
    pthread_mutex_lock(&worker->lock);
    worker->is_stopping = true;
    pthread_cond_broadcast(&worker->changed);
    pthread_mutex_unlock(&worker->lock);
    pthread_join(worker->thread, NULL);
    if (worker->rung != NULL)
        event_free(worker->rung);
    close(worker->bell);
    pthread_cond_destroy(&worker->changed);
    pthread_mutex_destroy(&worker->lock);
    free(worker);
}

void worker_submit(struct worker *worker, worker_step *run, worker_step *done, void *task)
{
    worker->unreported++;
    pthread_mutex_lock(&worker->lock);
    vec_push(&worker->waiting, (struct chore){ run, done, task });
    pthread_cond_broadcast(&worker->changed);
    pthread_mutex_unlock(&worker->lock);
}

void worker_finish(struct worker *worker)
{
    while (worker->unreported > 0)
        report_finished(worker, true);
}
