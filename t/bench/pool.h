/* pool.h - made-up pools whose ads have the bulk and the expressions of real ones. */
#ifndef ALLOT_T_BENCH_POOL_H
#define ALLOT_T_BENCH_POOL_H

#include "base/buf.h"
#include "classad/adfile.h"

enum pool_kind {
    POOL_SITE,   /* large nodes, 90 % full, the 8-core rule, groups and limits */
    POOL_GRID,   /* small pilots at many sites, 60 % full, a START that reads the clock */
    POOL_STATIC, /* one slot a core, half of them idle */
};

/* What is done to a pool to make it hard. */
enum pool_twist {
    TWIST_NONE,
    TWIST_OWN_AUTOCLUSTERS, /* every job asks for its own amount of disk */
    TWIST_GLOBAL_JOB_ID,    /* START reads GlobalJobId */
    TWIST_TWO_SIDED_RANKS,  /* each autocluster ranks the slots in its own way */
    TWIST_PREEMPTION,       /* half the submitters are new, and may evict the others */
    TWIST_MERGES,           /* the same, with several dynamic slots for one job */
    TWIST_HELD_ROOM,
};

struct pool_plan {
    enum pool_kind kind;
    enum pool_twist twist;
    size_t slots; /* the last node may add some */
    size_t jobs;
    size_t submitters;
    size_t groups;
    size_t threads;
};

#define POOL_NOW 1800000000

void pool_config(const struct pool_plan *plan, struct buf *out);
/* Both make the same ads each time. `receive` must not fail. */
void pool_slots(const struct pool_plan *plan, struct ad_store *store, ad_receiver *receive,
                void *context);
void pool_jobs(const struct pool_plan *plan, struct ad_store *store, ad_receiver *receive,
               void *context);

#endif
