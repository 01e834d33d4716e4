/*
 * user_log.h - the entries of a job's Log, in the text form that HTCondor's tools read. Each
 * appends one event to `out`, from the job's ad as it is after the change.
 */
#ifndef ALLOT_QUEUE_USER_LOG_H
#define ALLOT_QUEUE_USER_LOG_H

#include "base/buf.h"
#include "queue/job.h"

#define EVENT_END "\n...\n"

/* HTCondor's numbers. */
enum event_number {
    EVENT_SUBMIT = 0,
    EVENT_EXECUTE = 1,
    EVENT_EVICTED = 4,
    EVENT_TERMINATED = 5,
    EVENT_ABORTED = 9,
    EVENT_HELD = 12,
    EVENT_RELEASED = 13,
};

void event_submitted(struct buf *out, const struct job *job, const char *address, int64_t now);
void event_executing(struct buf *out, const struct job *job, const char *node, int64_t now);
void event_evicted(struct buf *out, const struct job *job, const char *reason, int64_t now);
/* The job exited, and its own policy has it run again. */
void event_requeued(struct buf *out, const struct job *job, int64_t now);
void event_terminated(struct buf *out, const struct job *job, int64_t now);
void event_aborted(struct buf *out, const struct job *job, int64_t now);
void event_held(struct buf *out, const struct job *job, int64_t now);
void event_released(struct buf *out, const struct job *job, int64_t now);

#endif
