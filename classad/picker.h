/*
 * picker.h - reading the same few attributes of one ad after another.
 *
 * A walk over a pool mostly waits for memory. A picker remembers where its attributes lie in the
 * layouts that it has met, so it looks no name up, and asks for all of an ad's values at once.
 * It belongs to one thread, and holds no reference.
 */
#ifndef ALLOT_CLASSAD_PICKER_H
#define ALLOT_CLASSAD_PICKER_H

#include "classad/ad_prefetch.h"

struct ad_picker;

/* Copies the keys, and borrows their text. It serves the ads of one store. */
struct ad_picker *ad_picker_create(const struct ad_key *keys, size_t count);
void ad_picker_destroy(struct ad_picker *picker); /* accepts NULL */

/* The values and the strings that it will pick, as in ad_prefetch.h. Both accept a NULL ad. */
void ad_picker_prefetch(struct ad_picker *picker, const struct ad *ad);
void ad_picker_prefetch_expressions(struct ad_picker *picker, const struct ad *ad);

/* The rest then speak of this ad, by the place of a key among the picker's. */
void ad_pick(struct ad_picker *picker, const struct ad *ad);
/* As ad_find(). */
bool ad_picked(const struct ad_picker *picker, size_t place, struct ad_attr *attr);
/* As ad_fingerprint(). */
uint64_t ad_picked_fingerprint(const struct ad_picker *picker, size_t place);
/* All that the ad has of them. */
bool ad_picked_are_constant(const struct ad_picker *picker);

#endif
