/*
 * ad_store.h - the tables in which ads share their names, expressions and layouts.
 *
 * One thread owns a store. Only it may make, keep or release the store's ads and expressions.
 * Any thread may read and evaluate those that the owner keeps alive meanwhile.
 */
#ifndef ALLOT_CLASSAD_AD_STORE_H
#define ALLOT_CLASSAD_AD_STORE_H

#include <stddef.h>

struct ad_store;

struct ad_store_counts {
    size_t ads;
    size_t names;
    size_t expressions;
    size_t layouts;
};

struct ad_store *ad_store_create(void);
/* Release every ad and expression first. Accepts NULL. */
void ad_store_destroy(struct ad_store *store);
struct ad_store_counts ad_store_counts(const struct ad_store *store);

#endif
