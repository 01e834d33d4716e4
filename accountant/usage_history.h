/*
 * usage_history.h - usage over time, read from a ledger's file.
 *
 * The file keeps recent usage by the minute, then by the hour, then by the UTC day for good. A
 * period that cuts through one of these gets its share in proportion.
 */
#ifndef ALLOT_ACCOUNTANT_USAGE_HISTORY_H
#define ALLOT_ACCOUNTANT_USAGE_HISTORY_H

#include "accountant/ledger.h"
#include "classad/adfile.h"
#include "store/store.h"

enum {
    HISTORY_STEPS_MAX = 1000
};

struct history_query {
    int64_t since; /* 0 for the start of history */
    int64_t until; /* 0 for its end */
    size_t steps;  /* at most so many points in each group's `cores`; 0 for no such series */
};

struct history_line {
    const char *name;
    const char *group; /* a submitter's group, or a group's parent; "" for the root */
    bool is_group;
    struct usage sum; /* over seconds; a group's counts its subgroups in */
    double *cores;    /* a group's mean in each step, or NULL */
};

struct history {
    int64_t since; /* the period, cut down to what the file covers */
    int64_t until;
    int64_t step_s; /* steps start at multiples of this; the first holds `since` */
    size_t steps;
    VEC(struct history_line) lines; /* groups, the root first, then submitters; both by name */
    struct arena memory;
};

/* NULL after a failure. */
struct history *history_read(struct store *store, const struct history_query *query,
                             struct allot_err *err);
void history_destroy(struct history *history); /* accepts NULL */

/* For the protocol: an ad a line, after one with the period. */
void history_to_ads(const struct history *history, struct ad_store *store, advec *ads);
struct history *history_from_ads(const advec *ads, struct allot_err *err);

#endif
