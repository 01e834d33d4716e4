/* buckets.h - the spans of time by which a ledger's file keeps usage. */
#ifndef ALLOT_ACCOUNTANT_BUCKETS_H
#define ALLOT_ACCOUNTANT_BUCKETS_H

#include "report/units.h"

/* A bucket starts at a multiple of its span. */
struct bucket_tier {
    int64_t span_s;
    int64_t kept_s; /* then its buckets are added up into the next tier's */
};

static const struct bucket_tier bucket_tiers[] = {
    { MINUTE_S, 6 * HOUR_S },
    { HOUR_S, 35 * DAY_S },
    { DAY_S, 0 },
};

enum {
    BUCKET_TIERS = ARRAY_SIZE(bucket_tiers)
};

#endif
