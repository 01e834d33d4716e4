/* collector_ad.h - the pool's totals, as HTCondor's Collector ad shows them. */
#ifndef ALLOT_COLLECTOR_COLLECTOR_AD_H
#define ALLOT_COLLECTOR_COLLECTOR_AD_H

#include "collector/collector.h"

/* It looks at every ad, so it is for once a minute. */
void collector_ad_add_totals(const struct collector *collector, struct ad_builder *ad);

#endif
