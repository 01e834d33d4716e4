/*
 * forwarder.h - passing ads on to the collectors in CONDOR_VIEW_HOST. Each gets every ad when it is
 * reached, and then the changes. One that is slow gets only the newest form of each ad.
 *
 * As the negotiator alone, allotd sends its own ads to those in COLLECTOR_HOST in the same way.
 */
#ifndef ALLOT_ALLOTD_HTCONDOR_COLLECTOR_FORWARDER_H
#define ALLOT_ALLOTD_HTCONDOR_COLLECTOR_FORWARDER_H

#include "allotd/htcondor/common/htcondor.h"

struct forwarder *forwarder_create(struct htcondor *htcondor);
void forwarder_destroy(struct forwarder *forwarder);
/* Reads the knobs, and connects anew. */
void forwarder_configure(struct forwarder *forwarder);
void forwarder_tick(struct forwarder *forwarder, double now);

#endif
