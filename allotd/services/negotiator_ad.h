/* negotiator_ad.h - the negotiator's own ad, with HTCondor's figures on the last cycles. */
#ifndef ALLOT_ALLOTD_SERVICES_NEGOTIATOR_AD_H
#define ALLOT_ALLOTD_SERVICES_NEGOTIATOR_AD_H

#include "allotd/server/server.h"
#include "pool/decision.h"

enum {
    CYCLES_IN_AD = 3
};

struct cycle_record {
    int64_t started_at;
    double seconds;
    double cpu_s;
    double period_s; /* since the end of the cycle before */
    double phase_seconds[PHASE_COUNT];
    int64_t slots;
    int64_t idle_jobs;
    int64_t matches;
    int64_t rejections;
    int64_t submitters;
    int64_t queues;
};

/* Newest first. Start from `{ 0 }`. */
struct cycle_history {
    struct cycle_record records[CYCLES_IN_AD];
    size_t count;
};

/* Adds the decision's figures. The caller fills in `matches` and the times. */
struct cycle_record *cycle_history_add(struct cycle_history *history,
                                       const struct decision *decision);

/* `last` is NULL before the first cycle. */
struct ad_builder *negotiator_ad_begin(struct server *server, const struct cycle_history *history,
                                       const struct decision *last);

#endif
