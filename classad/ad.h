/* ad.h - reading ads. They are immutable and counted; builder.h makes them. */
#ifndef ALLOT_CLASSAD_AD_H
#define ALLOT_CLASSAD_AD_H

#include "classad/expr.h"
#include "classad/term.h"

enum {
    AD_ATTRIBUTES_MAX = 30000,
    AD_NAME_BYTES_MAX = 1024,
};

struct ad;

/* For the store's owner only. Both accept NULL. */
const struct ad *ad_keep(const struct ad *ad);
void ad_release(const struct ad *ad);

struct ad_store *ad_store_of(const struct ad *ad);
/* Never 0 and never used again in this store, so unlike the address it is a safe key for a cache.
 */
uint64_t ad_serial(const struct ad *ad);
/* The ad that supplies what this one lacks, or NULL. All that follows looks there too. */
const struct ad *ad_parent(const struct ad *ad);

/* An attribute as it is stored. Borrowed from its ad. */
struct ad_attr {
    const struct ad_name *name;
    const struct expr *expr; /* NULL for a number, boolean, undefined or error kept in the ad */
    struct value constant;   /* the value if `is_constant`, which includes plain strings */
    bool is_constant;
};

bool ad_find(const struct ad *ad, struct ad_key key, struct ad_attr *attr);
bool ad_has(const struct ad *ad, const char *name);

/*
 * Equal fingerprints in one store mean equal expressions, for all time; 0 means absent.
 * Equal expressions that were written differently may differ.
 */
uint64_t ad_fingerprint(const struct ad *ad, struct ad_key key);

/* Walks a parent's attributes, then the ad's own, each name once. Start from `{ .ad = ad }`. */
struct ad_cursor {
    const struct ad *ad;
    size_t position;
    bool own_only; /* leave out the parent's */
};

bool ad_next(struct ad_cursor *cursor, struct ad_attr *attr);
size_t ad_count(const struct ad *ad);
/* The same names with the same expressions, in any order. Both ads are of one store. */
bool ad_equals(const struct ad *a, const struct ad *b);

/* A plain string, borrowed from the ad. NULL for anything else; eval.h computes strings. */
const char *ad_string(const struct ad *ad, const char *name);
/* The same, but "" in place of NULL, and the ad may be NULL. */
const char *ad_text(const struct ad *ad, const char *name);
enum {
    AD_NUMBER_STEPS_MAX = 5000 /* so few that nobody need account for them */
};

/* These evaluate with no TARGET and no clock, and give `otherwise` if that yields no number. */
int64_t ad_int(const struct ad *ad, const char *name, int64_t otherwise);
double ad_real(const struct ad *ad, const char *name, double otherwise);
bool ad_bool(const struct ad *ad, const char *name, bool otherwise);

#endif
