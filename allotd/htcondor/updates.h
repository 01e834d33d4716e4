/* updates.h - the commands that change the collector's ads. */
#ifndef ALLOT_ALLOTD_HTCONDOR_UPDATES_H
#define ALLOT_ALLOTD_HTCONDOR_UPDATES_H

#include "allotd/htcondor/visits.h"
#include "pool/attr_names.h"

/* A startd's ad about itself, which comes with the commands for slots. */
#define STARTD_TYPE "StartD"
/* The instances of allotd that an ad has passed through, so that it never goes round in a loop. */
#define FORWARDED_BY ATTR_ALLOT_FORWARDED_BY

/* A bad ad is logged, and the daemon that sent it stays connected. */
command_handler handle_update, handle_merge, handle_invalidate;

#endif
