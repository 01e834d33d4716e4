/*
 * claim_worklife.h - ending the reuse of claims on a startd, without evicting a job.
 *
 * A startd ends a claim with its job if the claim is older than CLAIM_WORKLIFE, which it evaluates
 * in the slot's ad. CA_UPDATE_MACHINE_AD, as condor_update_machine_ad sends it, overrides that:
 *
 *     CLAIM_WORKLIFE = (time() < AllotNoReuseUntil && (SlotID == 1)) =?= true ? 0 :
 * AllotSiteWorklife
 *
 * The site's value is written back when the need ends and when allotd stops. After a crash the time
 * runs out by itself, and the next allotd finds all that it needs to tidy up in the slots' ads.
 * A startd cannot drop an attribute, so the override is renewed after each of its reconfigs.
 */
#ifndef ALLOT_ALLOTD_HTCONDOR_STARTD_CLAIM_WORKLIFE_H
#define ALLOT_ALLOTD_HTCONDOR_STARTD_CLAIM_WORKLIFE_H

#include "allotd/htcondor/common/htcondor.h"

/* Has cycles plan reuse, and follows their decisions and the slots' ads. */
struct claim_worklife *claim_worklife_create(const struct htcondor *htcondor);
/* Puts every startd back, for which it blocks a few seconds at most. */
void claim_worklife_destroy(struct claim_worklife *worklife);
/* Sends the commands that are due. */
void claim_worklife_tick(struct claim_worklife *worklife, double now);

/* Whether the last command to this slot's startd failed. */
bool claim_worklife_is_refused(const struct claim_worklife *worklife, const struct ad *slot);

#endif
