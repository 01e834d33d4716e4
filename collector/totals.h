/* totals.h - the pool's totals, as HTCondor's Collector ad shows them. */
#ifndef ALLOT_COLLECTOR_TOTALS_H
#define ALLOT_COLLECTOR_TOTALS_H

#include "collector/collector.h"

/* It looks at every ad, so it is for once a minute. */
void totals_describe(const struct collector *collector, struct ad_builder *ad);

#endif
