/*
 * spool_sweep.h - removes the packs that no row names: those of jobs that are done with them, and
 * of uploads that were cut short. It runs now and again, on a thread of its own.
 */
#ifndef ALLOT_ALLOTD_SERVICES_JOBS_SPOOL_SWEEP_H
#define ALLOT_ALLOTD_SERVICES_JOBS_SPOOL_SWEEP_H

#include "allotd/server/server.h"
#include "queue/queue.h"

struct spool_sweep *spool_sweep_create(struct server *server, struct queue *queue,
                                       struct allot_err *err);
void spool_sweep_destroy(struct spool_sweep *sweep); /* accepts NULL */
/* Ahead of its time, unless one is under way. */
void spool_sweep_begin(struct spool_sweep *sweep);

#endif
