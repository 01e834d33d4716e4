/* startd_ads.h - what HTCondor's collector makes of a startd's slot ads, beyond storing them. */
#ifndef ALLOT_ALLOTD_HTCONDOR_COLLECTOR_STARTD_ADS_H
#define ALLOT_ALLOTD_HTCONDOR_COLLECTOR_STARTD_ADS_H

#include "collector/collector.h"
#include "config/config.h"

/* Ends the builder, a slot that is about to sleep, and returns another: that slot when offline. */
struct ad_builder *startd_ads_go_offline(struct ad_builder *slot, const struct config *config,
                                         int64_t now);
/* The StartD ad of a startd too old to send one, if this is its first slot; else NULL. */
struct ad_builder *startd_ads_daemon_ad(const struct ad *slot);

#endif
