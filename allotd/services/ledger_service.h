/*
 * ledger_service.h - allotd's ledger, for its other services. Their `books` is
 * server_service(server, &ledger_service). It saves itself, and publishes the Accounting ads.
 */
#ifndef ALLOT_ALLOTD_SERVICES_LEDGER_SERVICE_H
#define ALLOT_ALLOTD_SERVICES_LEDGER_SERVICE_H

#include "accountant/change.h"
#include "accountant/history.h"
#include "classad/adfile.h"

struct books;

/* For shadow mode: while this is set, a cycle's matches and evictions are charged to nobody. */
void books_ignore_matches(struct books *books, bool ignore);
/* When a background job has ended. */
void books_correct(struct books *books, const struct correction *correction);

/* Appends an Accounting ad for each group, the root first, and then for each submitter. */
void books_ads(struct books *books, advec *ads);

/*
 * Makes the change, logs it under `who`, and starts a cycle; with `who` NULL it only makes it. The
 * caller has checked the right.
 */
int books_change(struct books *books, const struct ledger_change *change, const char *who,
                 struct allot_err *err);

/* Called once, from the event loop. One of `history` and `failure` is NULL; both are borrowed. */
typedef void history_receiver(void *context, const struct history *history, const char *failure);
/* Reads on another thread. Whatever is outstanding is answered before any service stops. */
void books_history(struct books *books, const struct history_query *query,
                   history_receiver *receive, void *context);

#endif
