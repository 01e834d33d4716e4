/*
 * family.h - the session that the children of one condor_master share. With it they need no other
 * credential towards each other, whatever the site's security is.
 */
#ifndef ALLOT_ALLOTD_HTCONDOR_COMMON_FAMILY_H
#define ALLOT_ALLOTD_HTCONDOR_COMMON_FAMILY_H

#include "allotd/htcondor/common/htcondor.h"

/* Lets the others resume it. Call it before sessions are stored, since it ends with the master. */
void family_admit(struct htcondor *htcondor);
/* Its capability, if the daemon at this numeric address may be of the family. Else NULL. */
const char *family_session_for(const struct htcondor *htcondor, const struct sinful *to);
/* Tells the master, if there is one, that we are alive. It restarts a child that falls silent. */
void family_keep_alive(struct htcondor *htcondor);

#endif
