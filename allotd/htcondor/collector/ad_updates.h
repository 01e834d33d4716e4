/* ad_updates.h - the commands that change the collector's ads. */
#ifndef ALLOT_ALLOTD_HTCONDOR_COLLECTOR_AD_UPDATES_H
#define ALLOT_ALLOTD_HTCONDOR_COLLECTOR_AD_UPDATES_H

#include "allotd/htcondor/command/command.h"

/* A bad ad is logged, and the daemon that sent it stays connected. */
void ad_updates_register(command_table *table);

#endif
