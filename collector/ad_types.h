/*
 * ad_types.h - the types of ads, and what tells two ads of one type apart.
 *
 * The keys are HTCondor's. Letter case counts in them, though not in MyType. A daemon's address
 * does not count, so one that moves replaces its own ads.
 */
#ifndef ALLOT_COLLECTOR_AD_TYPES_H
#define ALLOT_COLLECTOR_AD_TYPES_H

#include "classad/builder.h"

bool type_is_slot(const char *type);

/* What people call the ad: its Name, else its HashName or Machine. NULL if it has none. */
const char *name_of_ad(const struct ad *ad);
/* The key of `ad` as one of this type, which the caller frees. The ad must have a name. */
char *key_of_ad(const char *type, const struct ad *ad);
/* Whether `ad` agrees, in any case, with as much of a key as `which` holds beside a name. */
bool key_resembles(const char *type, const struct ad *which, const struct ad *ad);
/* Gives the key of `ad` back to a copy of it that has been changed. */
void key_restore(const char *type, const struct ad *ad, struct ad_builder *copy);

#endif
