/* job_id.h - CLUSTER.PROC. */
#ifndef ALLOT_POOL_JOB_ID_H
#define ALLOT_POOL_JOB_ID_H

#include "base/text.h"
#include "classad/ad.h"

struct job_id {
    int32_t cluster;
    int32_t proc;
};

/* In place of a proc: every job of the cluster. */
enum {
    ALL_PROCS = -1
};

/* printf(JOB_ID_FORMAT, JOB_ID_ARGS(id)) */
#define JOB_ID_FORMAT "%d.%d"
#define JOB_ID_ARGS(id) (id).cluster, (id).proc

/* Reads "12.3", or "12" as all of cluster 12. */
bool job_id_parse(const char *text, struct job_id *id);
/* What the ad lacks of it is 0. */
struct job_id job_id_in(const struct ad *job);

static inline int job_id_compare(struct job_id a, struct job_id b)
{
    return a.cluster != b.cluster ? COMPARE(a.cluster, b.cluster) : COMPARE(a.proc, b.proc);
}

/* Whether `job` is one of `count` consecutive procs from `first` on. */
static inline bool job_run_has(struct job_id first, uint64_t count, struct job_id job)
{
    return job.cluster == first.cluster && job.proc >= first.proc &&
           (uint64_t)((int64_t)job.proc - first.proc) < count;
}

/* The values of JobStatus. */
enum job_status {
    JOB_IDLE = 1,
    JOB_RUNNING = 2,
    JOB_REMOVED = 3,
    JOB_COMPLETED = 4,
    JOB_HELD = 5,
};

#endif
