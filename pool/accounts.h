/* accounts.h - what the ledger tells a cycle. Whoever is not listed is new. */
#ifndef ALLOT_POOL_ACCOUNTS_H
#define ALLOT_POOL_ACCOUNTS_H

#include "base/map.h"

/* The real priority of a newcomer, and the best that there is. */
#define REAL_PRIORITY_MIN 0.5
#define NO_CEILING (-1.0)

struct account {
    double real_priority; /* already aged */
    double factor;        /* 0 if none is stored: the cycle then takes it from the knobs */
    double floor;         /* in weight; 0 is none */
    double ceiling;       /* in weight; negative is none */
};

struct group_account {
    double debt; /* in weight-seconds, as the last decision left it */
    bool paused; /* with all its subgroups */
};

/* Must stand still while a cycle runs. */
struct accounts {
    struct map submitters; /* name@domain to struct account */
    struct map groups;     /* full name, in any case, to struct group_account */
    bool paused;           /* the whole pool */
};

struct accounts *accounts_create(void);
void accounts_destroy(struct accounts *accounts); /* accepts NULL */

/* Both find the account to fill in, or add a newcomer's. */
struct account *accounts_submitter(struct accounts *accounts, const char *name);
struct group_account *accounts_group(struct accounts *accounts, const char *name);

/* Both give a newcomer's account for a name that is not listed, or if `accounts` is NULL. */
struct account accounts_read_submitter(const struct accounts *accounts, const char *name);
struct group_account accounts_read_group(const struct accounts *accounts, const char *name);

#endif
