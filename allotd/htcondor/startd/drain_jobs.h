/* drain_jobs.h - draining HTCondor's startds. */
#ifndef ALLOT_ALLOTD_HTCONDOR_STARTD_DRAIN_JOBS_H
#define ALLOT_ALLOTD_HTCONDOR_STARTD_DRAIN_JOBS_H

#include "allotd/services/drain_service.h"

/* Its `self` is the struct htcondor. */
startd_drainer drain_jobs;

#endif
