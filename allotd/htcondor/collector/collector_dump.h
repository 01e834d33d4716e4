/* collector_dump.h - taking over the ads of the collector that allotd replaces. */
#ifndef ALLOT_ALLOTD_HTCONDOR_COLLECTOR_COLLECTOR_DUMP_H
#define ALLOT_ALLOTD_HTCONDOR_COLLECTOR_COLLECTOR_DUMP_H

#include "allotd/htcondor/common/htcondor.h"

/* Stores what `allot migrate` has left, if anything, and removes the file. Faults are only logged.
 */
void collector_dump_take(struct htcondor *htcondor);

#endif
