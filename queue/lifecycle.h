/*
 * lifecycle.h - holding, releasing and removing jobs, by hand or by policy.
 *
 * A job that has a claim keeps it through these. If the job is then held or removed, the caller
 * has its node stop it. A removed job leaves the queue at once, or else when its claim ends.
 */
#ifndef ALLOT_QUEUE_LIFECYCLE_H
#define ALLOT_QUEUE_LIFECYCLE_H

#include "classad/eval.h"
#include "queue/queue.h"

/* Each returns false, and does nothing, if the job's status does not allow it. */
bool job_hold(struct queue *queue, struct job *job, const struct hold_reason *reason, int64_t now);
bool job_release(struct queue *queue, struct job *job, const char *reason, int64_t now);
bool job_remove(struct queue *queue, struct job *job, const char *reason, int64_t now);

/* What a policy expression has decided. The caller frees `reason`. */
struct policy_verdict {
    enum policy_action action;
    char *reason;
    int64_t code; /* this and the next are for a hold */
    int64_t subcode;
};

/* Judges by the job's Periodic* attributes and limits on its run time, and by SYSTEM_PERIODIC_*. */
bool job_periodic_verdict(const struct queue *queue, const struct job *job, int64_t now,
                          struct eval_account *account, struct policy_verdict *verdict);

enum exit_verdict {
    EXIT_IS_FINAL,
    EXIT_HOLDS, /* and only then is `hold` filled */
    EXIT_REQUEUES,
};

/* For a job that has just exited: by OnExitHold, and then OnExitRemove. */
enum exit_verdict job_exit_verdict(const struct queue *queue, const struct job *job, int64_t now,
                                   struct policy_verdict *hold);

#endif
