/* demand.h - takes in the requests: whose they are, in what order, and how much they weigh. */
#ifndef ALLOT_NEGOTIATOR_SHARES_DEMAND_H
#define ALLOT_NEGOTIATOR_SHARES_DEMAND_H

#include "negotiator/shares/cycle_state.h"

/* The job attributes that a cycle may read, sorted. The caller frees them. */
strvec demand_job_attributes(const struct policy *policy, struct match_index *index);

/* Sorts the requests into autoclusters and finds their submitters. Jobs that get no turn get a
 * reason. */
void demand_read_requests(struct cycle *cycle);
/* After usage_enrol(): lines up each submitter's requests, and adds up the groups' demand. */
void demand_line_up(struct cycle *cycle);

#endif
