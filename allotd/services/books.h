/* books.h - what the files of the ledger service share. Other services use ledger_service.h. */
#ifndef ALLOT_ALLOTD_SERVICES_BOOKS_H
#define ALLOT_ALLOTD_SERVICES_BOOKS_H

#include "accountant/ledger_file.h"
#include "allotd/services/collection.h"
#include "allotd/services/ledger_service.h"
#include "allotd/services/negotiation.h"

struct books {
    struct server *server;
    struct negotiation *negotiation;
    struct collection *collection;
    struct ledger *ledger;
    double clock_offset; /* the wall clock less the steady one, when last read */
    bool ignores_matches;

    struct ledger_file *file;
    size_t saves_pending;
    bool disk_is_failing;
    struct event *settling; /* a timer: the ledger has changed since it was saved and published */
    struct event *saved;    /* the writer has news */

    struct worker *historian;
    struct store *reader; /* for the historian's thread */
};

extern const struct verb ledger_verbs[];

/* Brings the ledger up to now, for a caller that may change it. */
struct ledger *books_open(struct books *books);
/* Saves and publishes now. `done` hears whether it is on disk. */
void books_settle(struct books *books, batch_done *done, void *context);

#endif
