/*
 * log_entries.h - events on their way to the jobs' Log files. Each is committed with the change
 * that it tells of, and stays in the queue's file until it has been written.
 */
#ifndef ALLOT_QUEUE_LOG_ENTRIES_H
#define ALLOT_QUEUE_LOG_ENTRIES_H

#include "queue/queue.h"

/* Consecutive entries for one file. */
struct log_run {
    int64_t first;
    int64_t last;
    char *account;
    char *path;
    struct buf events;
    bool is_written;
};

typedef VEC(struct log_run) log_runvec;
void log_runs_free(log_runvec *runs);

/* Appends some of the entries that come after the id `after` and have an account, oldest first. */
int log_entries_due(struct store *reader, int64_t after, log_runvec *runs, struct allot_err *err);
/* Forgets a run that was written. One that was not waits to be fetched from now on. */
void log_entries_settle(struct queue *queue, const struct log_run *run);
/* Appends the job's events that wait to be fetched. */
int log_entries_kept(struct store *reader, struct job_id job, struct buf *events,
                     struct allot_err *err);

#endif
