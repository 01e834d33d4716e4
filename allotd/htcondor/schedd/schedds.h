/*
 * schedds.h - the pool's schedds as a source of requests.
 *
 * Each is asked for its idle jobs on its own connection and at its own pace. Cycles use what it
 * listed last, less what has been matched since, and never wait for one.
 */
#ifndef ALLOT_ALLOTD_HTCONDOR_SCHEDD_SCHEDDS_H
#define ALLOT_ALLOTD_HTCONDOR_SCHEDD_SCHEDDS_H

#include "allotd/htcondor/common/htcondor.h"

/* Becomes a job source, and follows the Submitter ads. */
struct schedds *schedds_create(struct htcondor *htcondor);
void schedds_destroy(struct schedds *schedds);
/* Starts the fetches and deliveries that are due. */
void schedds_tick(struct schedds *schedds, double now);

/* A schedd at this numeric address says that it has new jobs. */
void schedds_reschedule(struct schedds *schedds, const char *address);
/*
 * Corrects by `change` the number of idle jobs like the offer's, unless they have been listed anew
 * since `matched_at`. Any correction but giving back one job is a reason to ask again.
 */
void schedds_correct(struct schedds *schedds, const struct open_offer *offer, double matched_at,
                     int64_t change);

#endif
