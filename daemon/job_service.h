/* job_service.h - allotd's built-in queue, for its other services. */
#ifndef ALLOT_DAEMON_JOB_SERVICE_H
#define ALLOT_DAEMON_JOB_SERVICE_H

#include "daemon/server.h"
#include "queue/queue.h"

struct jobs; /* server_service(server, &job_service) */

/* To read: queue_find(), queue_seek(), queue_count(). */
const struct queue *jobs_queue(const struct jobs *jobs);
/* Appends a few words on why an idle job is not running yet, or nothing before a cycle has seen it.
 */
void jobs_idle_reason(const struct jobs *jobs, const struct job *job, struct buf *out);

#endif
