/* change.h - what an administrator can do to the ledger. */
#ifndef ALLOT_ACCOUNTANT_CHANGE_H
#define ALLOT_ACCOUNTANT_CHANGE_H

#include "accountant/ledger.h"

enum change_kind {
    CHANGE_PRIORITY, /* the real one */
    CHANGE_FACTOR,
    CHANGE_FLOOR,
    CHANGE_CEILING, /* negative for none */
    CHANGE_USAGE,   /* accumulated, in weight-seconds */
    CHANGE_FIRST_USED,
    CHANGE_LAST_USED,
    CHANGE_RESET_USAGE, /* this and the rest take no value */
    CHANGE_RESET_ALL_USAGE,
    CHANGE_DELETE,
    CHANGE_PAUSE, /* of a group, or of ROOT_GROUP for the pool */
    CHANGE_RESUME,
    CHANGE_KIND_COUNT,
};

struct ledger_change {
    enum change_kind kind;
    const char *name; /* a submitter or a group; not read for CHANGE_RESET_ALL_USAGE */
    double value;
};

/* The word for it in the protocol, such as "factor". */
const char *change_kind_name(enum change_kind kind);
bool change_kind_named(const char *name, enum change_kind *kind);
bool change_takes_value(enum change_kind kind);

/* A name or a value that makes no sense is refused, with nothing changed. */
int ledger_apply(struct ledger *ledger, const struct ledger_change *change, struct allot_err *err);
/* Such as "set the priority factor of a@b to 5". The caller frees it. */
char *change_describe(const struct ledger_change *change);

#endif
