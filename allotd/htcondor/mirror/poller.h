/*
 * poller.h - allotd as the negotiator alone: reading the pool from the collectors in
 * COLLECTOR_HOST. No cycle runs before one has answered, nor while none does.
 */
#ifndef ALLOT_ALLOTD_HTCONDOR_MIRROR_POLLER_H
#define ALLOT_ALLOTD_HTCONDOR_MIRROR_POLLER_H

#include "allotd/htcondor/common/htcondor.h"

struct poller *poller_create(struct htcondor *htcondor);
void poller_destroy(struct poller *poller); /* accepts NULL */
void poller_tick(struct poller *poller, double now);

#endif
