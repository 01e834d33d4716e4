/*
 * accountant_service.h - keeps the manager's ledger on disk, and its Accounting ads in the
 * collector. The `accountant` is server_service(server, &accountant_service).
 */
#ifndef ALLOT_ALLOTD_SERVICES_ACCOUNTANT_SERVICE_H
#define ALLOT_ALLOTD_SERVICES_ACCOUNTANT_SERVICE_H

#include "accountant/change.h"
#include "accountant/usage_history.h"
#include "allotd/services/accounting_ads.h"

struct accountant;

/* When a background job has ended. */
void accountant_correct(struct accountant *accountant, const struct correction *correction);

/* Borrowed. */
struct accounting_ads *accountant_ads(const struct accountant *accountant);

/*
 * Makes the change, logs it under `who`, and starts a cycle; with `who` NULL it only makes it. The
 * caller has checked the right.
 */
int accountant_change(struct accountant *accountant, const struct ledger_change *change,
                      const char *who, struct allot_err *err);

/* As accountant_log_import(). */
int64_t accountant_import(struct accountant *accountant, struct span text, const char *origin,
                          struct allot_err *err);

/* Called once, from the event loop. One of `history` and `failure` is NULL; both are borrowed. */
typedef void history_receiver(void *context, const struct history *history, const char *failure);
/* Reads on another thread. Whatever is outstanding is answered before any service stops. */
void accountant_history(struct accountant *accountant, const struct history_query *query,
                        history_receiver *receive, void *context);

#endif
