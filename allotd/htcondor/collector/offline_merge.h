/*
 * offline_merge.h - a cycle marks our copy of an offline slot, but condor_rooster reads the
 * collector's. So the negotiator alone sends the marks on, with MERGE_STARTD_AD.
 */
#ifndef ALLOT_ALLOTD_HTCONDOR_COLLECTOR_OFFLINE_MERGE_H
#define ALLOT_ALLOTD_HTCONDOR_COLLECTOR_OFFLINE_MERGE_H

#include "collector/collector.h"

/* Whether the change is such a mark. */
bool offline_merge_is_due(const struct ad_change *change);
/* The slot's key and its marks. */
struct ad_builder *offline_merge_begin(const struct ad *slot);

#endif
