/*
 * delivery.h - writes output and Log events from the spool to where the job's ad wants them, on a
 * thread of its own and with the rights of the job's local account, never the daemon's. A manager
 * that has lost the lead writes no more, since its successor may be writing the same files.
 */
#ifndef ALLOT_ALLOTD_SERVICES_JOBS_DELIVERY_H
#define ALLOT_ALLOTD_SERVICES_JOBS_DELIVERY_H

#include "queue/queue.h"

struct delivery;
struct event_base;

/* Log events are written after each commit. */
struct delivery *delivery_create(struct event_base *events, struct queue *queue,
                                 struct allot_err *err);
/* Finishes what has begun, with its callbacks. Accepts NULL. */
void delivery_destroy(struct delivery *delivery);

/* For a job that has an account. `done` is called from the event loop, with NULL on success. */
void deliver_output(struct delivery *delivery, const struct job *job, batch_done *done,
                    void *context);

#endif
