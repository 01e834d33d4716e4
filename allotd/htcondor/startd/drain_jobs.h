/* drain_jobs.h - draining HTCondor's startds. */
#ifndef ALLOT_ALLOTD_HTCONDOR_STARTD_DRAIN_JOBS_H
#define ALLOT_ALLOTD_HTCONDOR_STARTD_DRAIN_JOBS_H

#include "allotd/server/server.h"

struct htcondor; /* server_service(server, &cedar_service) */

/* Called exactly once, perhaps before startd_drain() returns. `failure` is NULL if it was done. */
typedef void startd_answered(void *context, const char *failure);

/* Passes on one of the messages of proto/drain_verbs.h to the startd of this slot. */
void startd_drain(struct htcondor *htcondor, const struct ad *slot, const char *verb,
                  const struct ad *fields, startd_answered *answered, void *context);

struct drains *drains_create(void);
/* Fails those that are under way. */
void drains_destroy(struct drains *drains);

#endif
