/*
 * ad_types.h - the types of ads: who may send them, in either protocol, and what tells two apart.
 *
 * The keys are HTCondor's. Letter case counts in them, though not in MyType. A daemon's address
 * does not count, so one that moves replaces its own ads.
 */
#ifndef ALLOT_COLLECTOR_AD_TYPES_H
#define ALLOT_COLLECTOR_AD_TYPES_H

#include "base/buf.h"
#include "classad/builder.h"
#include "pool/ad_type_names.h"
#include "pool/permission.h"

bool type_is_slot(const char *type);
/* What it takes to update or invalidate an ad of this type, which may be NULL or unknown. */
enum permission type_permission(const char *type);

/* What people call the ad: its Name, else its HashName or Machine. NULL if it has none. */
const char *name_of_ad(const struct ad *ad);
/* The key of `ad` as one of this type, which the caller frees. The ad must have a name. */
char *key_of_ad(const char *type, const struct ad *ad);
/* Whether `ad` agrees, in any case, with as much of a key as `which` holds beside a name. */
bool key_resembles(const char *type, const struct ad *which, const struct ad *ad);
/* Sets the attributes that make up the key of `ad` in another ad. */
void key_copy(const char *type, const struct ad *ad, struct ad_builder *to);
/* Appends it with its length, which keeps one ad's parts from spelling another's key. */
void key_add_part(struct buf *key, const char *part);

#endif
