/*
 * picker.h - reading the same few attributes of one ad after another.
 *
 * A walk over a pool mostly waits for memory. A picker remembers where its attributes lie in the
 * layouts that it has met, so it looks no name up, and asks for all of an ad's values at once.
 * It belongs to one thread, and holds no reference.
 */
#ifndef ALLOT_CLASSAD_PICKER_H
#define ALLOT_CLASSAD_PICKER_H

#include "base/prefetch.h"
#include "classad/ad.h"

struct ad_picker;

/* Copies the keys, and borrows their text. It serves the ads of one store. */
struct ad_picker *ad_picker_create(const struct ad_key *keys, size_t count);
void ad_picker_destroy(struct ad_picker *picker); /* accepts NULL */

enum {
    ADS_AHEAD = 16 /* how far ahead of a walk its ads are asked for */
};

/* In a walk, call the first some ads before the second, and that some before ad_pick(). */
static inline void ad_prefetch(const struct ad *ad)
{
    if (ad != NULL)
        prefetch_bytes(ad, 2 * CACHE_LINE_BYTES + 1); /* all of a job's own values */
}
/* At each step of a walk over small ads that reads most of each, its strings too. */
void ads_prefetch(const struct ad *const *ads, size_t count, size_t at);
/* The second, for those who have no picker. */
void ad_prefetch_values(const struct ad *ad, const struct ad_key *keys, size_t count);
void ad_picker_prefetch(struct ad_picker *picker, const struct ad *ad); /* accepts a NULL ad */
/* A third, for strings that each ad has of its own. Likewise. */
void ad_picker_prefetch_expressions(struct ad_picker *picker, const struct ad *ad);

/* The next two then speak of this ad, by the place of a key among the picker's. */
void ad_pick(struct ad_picker *picker, const struct ad *ad);
/* As ad_find(). */
bool ad_picked(const struct ad_picker *picker, size_t place, struct ad_attr *attr);
/* As ad_fingerprint(). */
uint64_t ad_picked_fingerprint(const struct ad_picker *picker, size_t place);

#endif
