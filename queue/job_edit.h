/* job_edit.h - changing the attributes of a queued job. A run that has begun goes on as it was. */
#ifndef ALLOT_QUEUE_JOB_EDIT_H
#define ALLOT_QUEUE_JOB_EDIT_H

#include "queue/queue.h"

/* Whether a person may set these attributes in any job at all. */
int job_edit_check(const struct queue_rules *rules, const struct ad *changes, bool is_administrator,
                   struct allot_err *err);
/*
 * Sets all of them, or none if the job would then not be accepted at submit. Adds to `warnings` as
 * admission_apply() does.
 */
int job_edit(struct queue *queue, struct job *job, const struct ad *changes, int64_t now,
             strvec *warnings, struct allot_err *err);

/*
 * If the hold is for too little memory or disk, and the job's RetryRequest* has more, asks for
 * that. Returns what was done in words, which the caller frees, or NULL.
 */
char *job_raise_request(struct queue *queue, struct job *job, const struct hold_reason *hold,
                        int64_t now);

#endif
