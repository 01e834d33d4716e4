/* worker.h - a thread that does slow things for an event loop, one at a time and in order. */
#ifndef ALLOT_BASE_WORKER_H
#define ALLOT_BASE_WORKER_H

#include <pthread.h>
#include <stdbool.h>

struct event_base;
struct worker;

typedef void worker_step(void *task);

/* With `events` NULL, only worker_finish() calls `done`, until the worker is attached to a loop. */
struct worker *worker_create(struct event_base *events);
void worker_attach(struct worker *worker, struct event_base *events);
/* Calls worker_finish() first. Accepts NULL. */
void worker_destroy(struct worker *worker);

/* `run` is called on the worker's thread, and then `done`, unless NULL, on the event loop's. */
void worker_submit(struct worker *worker, worker_step *run, worker_step *done, void *task);
/* Blocks until every task has run, and calls their `done`. */
void worker_finish(struct worker *worker);

/* With a stack for the deepest expression, and with signals blocked, which are for the event loop.
 */
bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

#endif
