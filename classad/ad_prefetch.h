/*
 * ad_prefetch.h - a walk over many ads mostly waits for memory, unless it asks ahead.
 *
 * An ad's head says where its values are, and those where its strings are. So each of the three is
 * asked for some ads before the next.
 */
#ifndef ALLOT_CLASSAD_AD_PREFETCH_H
#define ALLOT_CLASSAD_AD_PREFETCH_H

#include "base/prefetch.h"
#include "classad/ad.h"

enum {
    ADS_AHEAD = 16 /* how far ahead of a walk its ads are asked for */
};

/* The head, and as many values as a job has of its own. Accepts NULL. */
static inline void ad_prefetch(const struct ad *ad)
{
    if (ad != NULL)
        prefetch_bytes(ad, 2 * CACHE_LINE_BYTES + 1);
}

void ad_prefetch_values(const struct ad *ad, const struct ad_key *keys, size_t count);
/* Head, values and strings, at each step of a walk that reads most of each small ad. */
void ads_prefetch(const struct ad *const *ads, size_t count, size_t at);

#endif
