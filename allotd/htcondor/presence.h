/* presence.h - how HTCondor's programs find allotd: as their collector and their negotiator. */
#ifndef ALLOT_ALLOTD_HTCONDOR_PRESENCE_H
#define ALLOT_ALLOTD_HTCONDOR_PRESENCE_H

#include "allotd/htcondor/common/htcondor.h"

/* Adds what a tool needs to call a daemon. It is an ad_describer. */
void presence_describe(void *self, struct ad_builder *ad);
/* Publishes the Collector ad. */
void presence_publish(struct htcondor *htcondor);

#endif
