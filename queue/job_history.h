/* job_history.h - jobs that have left the queue. They are read from disk, so only once committed.
 */
#ifndef ALLOT_QUEUE_JOB_HISTORY_H
#define ALLOT_QUEUE_JOB_HISTORY_H

#include "classad/adfile.h"
#include "queue/queue.h"

/* Set the first three members, and zero the rest. */
struct history_cursor {
    struct job_id only; /* a job, a cluster, or with cluster 0 everything */
    bool oldest_first;
    /*
     * For ads of more than LOOP_PARSES_BYTES_MAX. If false, they lack all but their strings and
     * short values. If true, a read stops at one, and leaves its text in `large`. The caller takes
     * that, has it preparsed, and gives it as `preparsed` to the next read.
     */
    bool reads_whole;
    struct buf large;
    struct span preparsed;

    int64_t position; /* of the last job read */
    bool has_begun;
    int64_t cluster_id;
    const struct ad *cluster; /* with `reads_whole`, the caller releases it at the end */
};

/*
 * Appends the next few jobs; none only at the end, or at a large ad. They come in the order in
 * which they left, but those of one cluster that was asked for in the order of their numbers.
 */
int job_history_read(struct queue *queue, struct history_cursor *cursor, advec *jobs,
                     struct allot_err *err);
/* Drops output that is past SPOOL_LIFETIME, and jobs that are past MAX_HISTORY_JOBS. */
void job_history_trim(struct queue *queue, int64_t now);

#endif
