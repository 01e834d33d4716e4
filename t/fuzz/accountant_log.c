/* Any text imports or is refused, and what was imported can be exported and imported again. */
#include <assert.h>

#include "accountant/accountant_log.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct ledger *ledger = ledger_create(86400);
    struct buf log = { 0 };

    if (accountant_log_import(ledger, (struct span){ (const char *)data, size }, "input", NULL) >
        0) {
        int64_t count;

        accountant_log_export(ledger_export_begin(ledger), &log);
        count = accountant_log_import(ledger, (struct span){ log.data, log.len }, "export", NULL);
        assert(count > 0);
    }
    buf_free(&log);
    ledger_destroy(ledger);
    return 0;
}
