/*
 * queue.h - the durable job queue. It has no sockets and reads no clock, and belongs to one thread.
 *
 * All jobs are in memory, where a change shows at once. Changes gather until queue_commit() hands
 * them to the disk together. Tell nobody of a change before that commit has succeeded.
 *
 * Jobs come in through submission.h, change through lifecycle.h and claim.h, and end in history.h.
 */
#ifndef ALLOT_QUEUE_QUEUE_H
#define ALLOT_QUEUE_QUEUE_H

#include "pool/request_table.h"
#include "queue/job.h"
#include "queue/packs.h"
#include "queue/rules.h"
#include "store/writer.h"

extern const struct store_schema queue_schema;

struct queue;

/* Borrows the journal, and takes over the rules, also on failure. */
struct queue *queue_open(struct journal *journal, const char *spool_dir, struct ad_store *store,
                         struct queue_rules *rules, struct allot_err *err);
/* Commits and waits first. Accepts NULL. */
void queue_close(struct queue *queue);

/* Takes over the new rules. */
void queue_set_rules(struct queue *queue, struct queue_rules *rules);
const struct queue_rules *queue_rules(const struct queue *queue);

/* The time of day has been set. No job grows older by that, and none loses its output sooner. */
void queue_note_clock_step(struct queue *queue, int64_t step);

/* Changes that fail to reach the disk are tried again until they do. `done` may be NULL. */
void queue_commit(struct queue *queue, batch_done *done, void *context);
/* As writer_attach() and writer_finish(), for the spool's folder too. */
void queue_attach(struct queue *queue, struct event_base *events);
void queue_finish(struct queue *queue);
/* For writer_listen(). */
struct writer *queue_writer(struct queue *queue);
const struct journal *queue_journal(const struct queue *queue);
const struct packs *queue_packs(const struct queue *queue);
/* What has been committed, for spool.h. */
struct store *queue_reader(struct queue *queue);

/* NULL if there is none. A job is valid until it leaves the queue. */
struct job *queue_find(const struct queue *queue, struct job_id id);
/* The job with this id or, failing that, the next higher one. */
struct job *queue_seek(const struct queue *queue, struct job_id id);
/* How many jobs in the queue have this status. */
size_t queue_count(const struct queue *queue, enum job_status status);

enum request_update {
    REQUESTS_PAUSED, /* the next call goes on with this update */
    REQUESTS_BEHIND, /* it is done, but for some of what changed during its pauses */
    REQUESTS_CURRENT,
};

/*
 * Makes the table show the idle jobs that have no claim, as runs that are alike in `attributes`, at
 * the cost of what has changed. Always pass the same table and `source`. It asks `must_pause` after
 * every few hundred jobs.
 */
enum request_update queue_update_requests(struct queue *queue, const strvec *attributes,
                                          struct request_table *table, void *source,
                                          bool (*must_pause)(void *source));
/* The request that the job was part of at the last update, or NO_REQUEST. */
request_id queue_request_of(const struct queue *queue, const struct request_table *table,
                            const struct job *job);

#endif
