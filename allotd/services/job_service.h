/* job_service.h - allotd's built-in queue, for its other services. */
#ifndef ALLOT_ALLOTD_SERVICES_JOB_SERVICE_H
#define ALLOT_ALLOTD_SERVICES_JOB_SERVICE_H

#include "allotd/server/server.h"
#include "queue/queue.h"

struct jobs; /* server_service(server, &job_service) */

/* To read: queue_find(), queue_seek(), queue_count(). */
const struct queue *jobs_queue(const struct jobs *jobs);
/* From the history, on disk: that job, or one of that cluster; or NULL. The caller releases it. */
const struct ad *jobs_find_ended(struct jobs *jobs, struct job_id id);
/* Appends a few words on why an idle job is not running yet, or nothing before a cycle has seen it.
 */
void jobs_idle_reason(const struct jobs *jobs, const struct job *job, struct buf *out);
/* Sets ExpectedStart and its bounds, if the last cycle left the job idle. */
void jobs_add_expected_start(const struct jobs *jobs, const struct job *job, struct ad_builder *ad);

#endif
