/*
 * job_size.h - how large a job may be. Its paths and names go into messages, slot ads and the
 * ledger, which have limits of their own and are shared with other people's jobs.
 */
#ifndef ALLOT_SUBMIT_JOB_SIZE_H
#define ALLOT_SUBMIT_JOB_SIZE_H

#include "base/err.h"
#include "classad/ad.h"

/* Judges the attributes that are the ad's own, so call it for a cluster and for each of its jobs.
 */
int job_check_size(const struct ad *ad, struct allot_err *err);

#endif
