/* ledger_file.h - a ledger's SQLite file: its entries as they last stood, and its history. */
#ifndef ALLOT_ACCOUNTANT_LEDGER_FILE_H
#define ALLOT_ACCOUNTANT_LEDGER_FILE_H

#include "accountant/ledger.h"
#include "store/writer.h"

enum {
    /* Jobs run on while allotd is away, but not past their leases. */
    LEDGER_ABSENCE_CHARGED_S = 40 * 60
};

extern const struct store_schema ledger_schema;

struct ledger_file;

/*
 * Loads the journal's file into a new `ledger`, to which it listens, and borrows both. Then it
 * advances the ledger to `now`, charging what was in use for the first part of the absence.
 */
struct ledger_file *ledger_file_open(struct journal *journal, struct ledger *ledger, int64_t now,
                                     struct allot_err *err);
/* Waits for what was saved to reach the disk, and saves nothing more. Accepts NULL. */
void ledger_file_close(struct ledger_file *file);

/* For history_read(). Changes nothing, and refuses a file that is no ledger of this release. */
struct store *ledger_file_open_reader(const char *path, struct allot_err *err);

/* Commits all that is unsaved on the writer's thread, and retries after a failure. */
void ledger_file_save(struct ledger_file *file, batch_done *done, void *context);
/* Borrowed, for writer_attach() and the like. */
struct writer *ledger_file_writer(const struct ledger_file *file);

#endif
