/* cycle_input.h - all that a cycle decides from, beside its policy. */
#ifndef ALLOT_POOL_CYCLE_INPUT_H
#define ALLOT_POOL_CYCLE_INPUT_H

#include "pool/accounts.h"
#include "pool/decision.h"
#include "pool/request_table.h"

/* The slot has refused this job, and is to get no job of its autocluster for now. */
struct refused_pair {
    slot_id slot; /* in this snapshot */
    const struct ad *job;
};

struct question;
struct run_time_table;

/* All of it is borrowed, and must stand still until the cycle ends. */
struct cycle_input {
    /* Both are cheapest if the cache saw the snapshot before. */
    const struct snapshot *snapshot;
    const struct request_snapshot *requests; /* without the jobs that have an offer */
    const struct offer_view *offers;         /* matches that the snapshot does not show yet */
    size_t offer_count;
    const struct refused_pair *refusals;
    size_t refusal_count;
    const struct accounts *accounts;        /* NULL if everybody is new */
    const struct run_time_table *run_times; /* NULL if none have been learnt */
    const struct cycle_memory *memory;      /* of the last decision that was kept, or NULL */
    int64_t now;
    uint64_t seed;             /* for random() in expressions */
    bool count_unused;         /* fill in `unused_cores`, at the cost of a look at each free slot */
    bool limits_work;          /* put off a user whose expressions would hold up the others */
    bool plans_reuse;          /* fill in `reuse_stops`, at the cost of a look at each claim */
    double (*stopwatch)(void); /* such as clock_steady; only for `phase_seconds`; may be NULL */
    struct question *const *questions; /* the one thing that a cycle writes to: it answers them */
    size_t question_count;
};

#endif
