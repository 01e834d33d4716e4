/* pair_ads.h - a HAD ad for each manager of a pair, and the leader's Negotiator ad. */
#ifndef ALLOT_ALLOTD_SERVICES_PAIR_PAIR_ADS_H
#define ALLOT_ALLOTD_SERVICES_PAIR_PAIR_ADS_H

#include "allotd/server/lead_term.h"
#include "allotd/services/collection.h"
#include "base/map.h"

/* Set the first two members, and zero the rest. */
struct pair_ads {
    struct server *server;
    struct collection *collection;
    struct map managers; /* the names of those that have an ad */
    char *leader;        /* whose Negotiator ad is shown, or NULL */
    char *leaders_ad;
};

/* Makes the collector show what the term's roster says. */
void pair_ads_update(struct pair_ads *ads);
void pair_ads_free(struct pair_ads *ads);

#endif
