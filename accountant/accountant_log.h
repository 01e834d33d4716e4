/* accountant_log.h - HTCondor's Accountantnew.log, which keeps priorities and usage. */
#ifndef ALLOT_ACCOUNTANT_ACCOUNTANT_LOG_H
#define ALLOT_ACCOUNTANT_ACCOUNTANT_LOG_H

#include "accountant/ledger.h"
#include "base/buf.h"
#include "base/text.h"

enum {
    ACCOUNTANT_LOG_BYTES_MAX = 512 << 20
};

/*
 * Replaces the priority, factor, floor, ceiling and accumulated usage of each name in the log, and
 * returns how many there were. Priorities age from the log's time to the ledger's; a ledger whose
 * clock is 0 takes the log's. As in HTCondor, a transaction that never ended is ignored.
 * On a fault it returns -1, with `origin` and the line in `err`, and changes nothing.
 */
int64_t accountant_log_import(struct ledger *ledger, struct span text, const char *origin,
                              struct allot_err *err);

/* A quick copy of what the log holds, for the next function. */
struct ledger_export *ledger_export_begin(const struct ledger *ledger);
/* A log that condor_negotiator starts from. It frees `export`, and may run on any thread. */
void accountant_log_export(struct ledger_export *export, struct buf *out);

#endif
