/* periodic.h - applies the periodic expressions to all jobs, every PERIODIC_EXPR_INTERVAL. */
#ifndef ALLOT_ALLOTD_SERVICES_JOBS_PERIODIC_H
#define ALLOT_ALLOTD_SERVICES_JOBS_PERIODIC_H

#include "allotd/services/jobs/jobs.h"

struct periodic *periodic_create(struct jobs *jobs);
/* After the queue's commits have finished. */
void periodic_destroy(struct periodic *periodic);
/* Sets the time of the next sweep from the config. */
void periodic_schedule(struct periodic *periodic);

#endif
