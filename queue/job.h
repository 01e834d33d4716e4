/* job.h - a job in the queue. Anyone may read these structs; only queue/ changes them. */
#ifndef ALLOT_QUEUE_JOB_H
#define ALLOT_QUEUE_JOB_H

#include "classad/ad.h"
#include "pool/attr_names.h"
#include "pool/hold_code.h"
#include "pool/job_id.h"

struct hold_reason {
    const char *text;
    int64_t code;
    int64_t subcode;
};

/* Whether a job is of the same autocluster as the one before it. */
enum run_link {
    RUN_UNKNOWN,
    RUN_CONTINUES,
    RUN_BREAKS,
};

struct job {
    const struct ad *ad; /* its parent is the cluster's ad; replaced at every change */
    struct job_id id;
    enum job_status status;
    enum run_link run_link;
    /* From its match until the node is done with it, also if it is held or removed meanwhile. */
    struct claim *claim;
    int64_t clock_shift; /* the queue's lowest at any change to the job, or when it was loaded */
};

static inline struct job_id job_id_after(struct job_id id)
{
    return (struct job_id){ id.cluster, id.proc + 1 };
}

/* Whether it is among the requests. */
static inline bool job_is_waiting(const struct job *job)
{
    return job->status == JOB_IDLE && job->claim == NULL;
}

/* These read the cluster's ad, where the queue put them and no transform reaches. */
static inline const char *job_owner(const struct ad *job)
{
    return ad_string(ad_parent(job), ATTR_OWNER);
}

/* The local account with whose rights the job's output is written, or NULL. */
static inline const char *job_account(const struct ad *job)
{
    return ad_string(ad_parent(job), ATTR_OS_USER);
}

#endif
