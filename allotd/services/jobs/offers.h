/* offers.h - from a cycle's match to a claim that is on disk, and on to the node. */
#ifndef ALLOT_ALLOTD_SERVICES_JOBS_OFFERS_H
#define ALLOT_ALLOTD_SERVICES_JOBS_OFFERS_H

#include "allotd/services/jobs/leases.h"

/* For the struct party. */
bool offers_matched(void *self, struct open_offer *offer);
void offers_expired(void *self, struct open_offer *offer);
void offers_decided(void *self, const struct decision *decision);

/* Offers a recorded claim to a node that has listed its claims. It may free the lease. */
void offer_send(struct lease *lease);

#endif
