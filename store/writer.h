/*
 * writer.h - commits on a worker of its own, so that an event loop never waits for the disk.
 *
 * The owner fills batches and hands them over. They reach the file in that order, each whole or not
 * at all. Those that wait together share one sync, and in a journal one number, unless one of them
 * fails. All calls are for the owner's thread.
 */
#ifndef ALLOT_STORE_WRITER_H
#define ALLOT_STORE_WRITER_H

#include "store/journal.h"

enum batch_failure {
    BATCH_DROP,  /* the owner acts only once it is on disk */
    BATCH_RETRY, /* the owner has acted: try every second, and let no later batch pass it */
};

/* Hears of the first attempt, and of no retry. `failure` is NULL if the batch is on disk. */
typedef void batch_done(void *context, const char *failure);

struct event_base;
struct writer;

/* Takes over the store. Read through store_open_reader(). */
struct writer *writer_create(struct store *store);
/* Borrows the journal, which nothing else may change meanwhile. */
struct writer *writer_create_for_journal(struct journal *journal);
/* From now on this loop hears of attempts, and starts retries. Without one, call writer_finish().
 */
void writer_attach(struct writer *writer, struct event_base *events);

typedef void writer_listener(void *context);
/* It is called after each attempt, retries too. NULL ends that. */
void writer_listen(struct writer *writer, writer_listener *listener, void *context);
/* Calls writer_finish(), and closes the store. What still fails is lost. Accepts NULL. */
void writer_destroy(struct writer *writer);

/* Takes over the batch. An empty one tells when all before it are on disk. `done` may be NULL. */
void writer_commit(struct writer *writer, struct batch *batch, enum batch_failure on_failure,
                   batch_done *done, void *context);

/* Blocks until every batch has been attempted, and calls their `done`, which may commit more. */
void writer_finish(struct writer *writer);

#endif
