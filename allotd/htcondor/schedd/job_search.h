/*
 * job_search.h - finding any job of a schedd, for `why`. A schedd lists only the first job of each
 * autocluster, so it is asked about this one as condor_q would ask.
 */
#ifndef ALLOT_ALLOTD_HTCONDOR_SCHEDD_JOB_SEARCH_H
#define ALLOT_ALLOTD_HTCONDOR_SCHEDD_JOB_SEARCH_H

#include "allotd/htcondor/common/htcondor.h"

struct job_searches;

/* Answers the why service from then on. */
struct job_searches *job_searches_create(const struct htcondor *htcondor);
/* Those under way find nothing more. Before any service stops. */
void job_searches_destroy(struct job_searches *searches);

#endif
