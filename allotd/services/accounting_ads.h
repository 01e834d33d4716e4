/*
 * accounting_ads.h - the ledger as Accounting ads, in the collector and for those who ask. A ledger
 * may have tens of thousands of submitters, so all of this comes in slices.
 */
#ifndef ALLOT_ALLOTD_SERVICES_ACCOUNTING_ADS_H
#define ALLOT_ALLOTD_SERVICES_ACCOUNTING_ADS_H

#include "classad/adfile.h"

struct accounting_ads;
struct server;

struct accounting_ads *accounting_ads_create(struct server *server);
void accounting_ads_destroy(struct accounting_ads *ads);

/* The groups, and the submitters that are unsaved or were lately active: some now, the rest soon.
 */
void accounting_ads_publish(struct accounting_ads *ads);
/* The other submitters too, unless that was done a moment ago. */
void accounting_ads_publish_all(struct accounting_ads *ads);
/* For one who waits for those. True when none is left. */
bool accounting_ads_publish_more(struct accounting_ads *ads);
/* At once. It is withdrawn if the ledger lacks it. */
void accounting_ads_publish_one(struct accounting_ads *ads, const char *name);
void accounting_ads_withdraw_all(struct accounting_ads *ads);

/* An ad for each group, the root first, and then for each submitter that is still there. */
struct account_walk {
    advec groups;
    strvec submitters;
    size_t next;
};

struct account_walk account_walk_begin(struct accounting_ads *ads);
/* The caller releases it. NULL at the end. */
const struct ad *account_walk_next(struct accounting_ads *ads, struct account_walk *walk);
void account_walk_free(struct account_walk *walk);

#endif
