/*
 * schedds.h - the pool's schedds as a source of jobs.
 *
 * Each is asked for its idle jobs on its own connection and at its own pace. Cycles use what it
 * listed last, less what has been matched since, and never wait for one.
 */
#ifndef ALLOT_ALLOTD_HTCONDOR_SCHEDD_SCHEDDS_H
#define ALLOT_ALLOTD_HTCONDOR_SCHEDD_SCHEDDS_H

#include "allotd/htcondor/common/htcondor.h"

/* Becomes a source of the manager's, and follows the Submitter ads. */
struct schedds *schedds_create(struct htcondor *htcondor);
void schedds_destroy(struct schedds *schedds);
/* Works out anew by which attributes the schedds must tell jobs apart. */
void schedds_configure(struct schedds *schedds);
/* Starts the fetches and deliveries that are due. */
void schedds_tick(struct schedds *schedds, double now);
/* allotd does not lead: hangs up on all, and forgets their jobs and the matches not yet claimed. */
void schedds_stand_by(struct schedds *schedds);

/* A schedd at this numeric address says that it has new jobs. */
void schedds_reschedule(struct schedds *schedds, const char *address);

typedef void schedd_visitor(void *context, const char *name, const char *address);
/* Each that has a submitter. */
void schedds_each(const struct schedds *schedds, schedd_visitor *visit, void *context);
/* The first job of the resource request that has this one, which is a whole ad, still waiting. */
bool schedds_find_request(const struct schedds *schedds, const char *name, const struct ad *job,
                          struct job_id *first);
/* A sentence on the schedds that have lately passed a fence, or NULL. The caller frees it. */
char *schedds_warning(const struct schedds *schedds);

#endif
