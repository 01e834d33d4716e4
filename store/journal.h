/*
 * journal.h - a file whose every change is a numbered batch, so that a copy can be kept up with it.
 *
 * Alone, a journal only counts. With a log, each batch is also appended there as an entry, after it
 * has run and before it is committed, so the log has no batch that fails. The entries, end to end,
 * are what journal_replay() takes. A journal is used by one thread at a time.
 */
#ifndef ALLOT_STORE_JOURNAL_H
#define ALLOT_STORE_JOURNAL_H

#include "store/batch.h"

/* For a schema's migrations, so it can never change. A file with rows in `table` has a past. */
#define JOURNAL_MIGRATION(table)                                                                   \
    "CREATE TABLE journal (origin INTEGER NOT NULL, number INTEGER NOT NULL,"                      \
    "    offset INTEGER NOT NULL, epoch INTEGER NOT NULL, stamp INTEGER NOT NULL,"                 \
    "    checksum INTEGER);"                                                                       \
    "INSERT INTO journal SELECT random(), EXISTS (SELECT 1 FROM " table "), 0, 0, random(), NULL;"

/* How far a file has got. */
struct journal_position {
    int64_t origin; /* random: a file and all its copies have the same */
    int64_t number; /* of its last batch */
    int64_t offset; /* in the log, of its next entry */
    int64_t epoch;  /* in which the last batch was written; 0 if that went to no log */
    int64_t stamp;  /* random for each batch: files with the same stamp have the same rows */
};

/* Where batches go before they count, for one epoch. */
struct journal_log {
    void *self;
    int64_t epoch;
    size_t batch_bytes_max;
    /* Fails once the epoch is over. Any thread may call it. */
    int (*check)(void *self, struct allot_err *err);
    /* After a failure the log may have the entry or not. */
    int (*append)(void *self, const struct journal_position *from,
                  const struct journal_position *to, struct span entry, struct allot_err *err);
    /* Ends the epoch, since the file cannot go on. */
    void (*abandon)(void *self, const char *why);
};

struct journal;

/* As store_open(). Borrows the schema, which must include JOURNAL_MIGRATION. */
struct journal *journal_open(const char *path, const struct store_schema *schema,
                             struct allot_err *err);
void journal_close(struct journal *journal); /* accepts NULL */

const char *journal_path(const struct journal *journal);
int64_t journal_version(const struct journal *journal); /* of its schema */
struct journal_position journal_position(const struct journal *journal);

/* Borrows the log. NULL, as at first, for none. */
void journal_set_log(struct journal *journal, const struct journal_log *log);

/* These three are for any thread, while the log stays the same. */
int64_t journal_epoch(const struct journal *journal); /* 0 with no log */
size_t journal_batch_bytes_max(const struct journal *journal);
/* Fails if nothing more can be committed, as its epoch is over. */
int journal_check(const struct journal *journal, struct allot_err *err);

/* An empty batch gets no number. With a log, one that fails as the epoch ends may yet count. */
int journal_commit(struct journal *journal, struct span batch, struct allot_err *err);
/* A batch that had to be committed has failed. With a log, that ends the epoch. */
void journal_abandon(struct journal *journal, const char *why);

enum {
    JOURNAL_DIVERGES = -2
};

/*
 * Commits the whole entries at the start of `entries`, and cuts them off; or commits none. Returns
 * 0, -1, or JOURNAL_DIVERGES if they do not follow from this file.
 */
int journal_replay(struct journal *journal, struct span *entries, struct allot_err *err);
/*
 * Checks the file `copy`, and moves it into the place of the journal's, which has no reader. Unless
 * that is empty, it is kept as PATH.replaced.
 */
int journal_replace(struct journal *journal, const char *copy, struct allot_err *err);

#endif
