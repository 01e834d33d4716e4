/* job_history.h - jobs that have left the queue. They are read from disk, so only once committed.
 */
#ifndef ALLOT_QUEUE_JOB_HISTORY_H
#define ALLOT_QUEUE_JOB_HISTORY_H

#include "classad/adfile.h"
#include "queue/queue.h"

/* Set the first two members, and zero the rest. */
struct history_cursor {
    struct job_id only; /* a job, a cluster, or with cluster 0 everything */
    bool oldest_first;
    int64_t position; /* of the last job read */
    bool has_begun;
};

/*
 * Appends the next few jobs, or none at the end. They come in the order in which they left, but
 * those of one cluster that was asked for in the order of their numbers.
 */
int job_history_read(struct queue *queue, struct history_cursor *cursor, advec *jobs,
                     struct allot_err *err);
/* Drops output that is past SPOOL_LIFETIME, and jobs that are past MAX_HISTORY_JOBS. */
void job_history_trim(struct queue *queue, int64_t now);

#endif
