/* request.h - idle jobs as a cycle sees them, whichever queue they come from. */
#ifndef ALLOT_POOL_REQUEST_H
#define ALLOT_POOL_REQUEST_H

#include "base/buf.h"
#include "classad/ad.h"
#include "pool/job_id.h"

/*
 * How a match becomes a running job. A job matches only slots that speak its queue's protocol.
 * A slot's protocol follows from its origin.
 */
enum claim_protocol {
    CLAIM_ALLOT = 1 << 0,
    CLAIM_HTCONDOR = 1 << 1,
    CLAIM_ANY = CLAIM_ALLOT | CLAIM_HTCONDOR, /* files, the simulator, shadow mode */
};

/*
 * `count` idle jobs that matchmaking cannot tell apart, with consecutive procs from `first` on.
 * Their ads are of the slots' store.
 */
struct request {
    const struct ad *job; /* stands for them all */
    struct job_id first;
    uint32_t count;
    uint32_t queue; /* the caller's number for the queue or schedd; 0 is the built-in queue */
    enum claim_protocol protocol; /* never 0 */
    const struct ad *submitter;   /* a schedd's Submitter ad, whose Name then counts; or NULL */
    const char *queue_name;       /* a schedd's, since ids repeat among them; or NULL */
    void *source;                 /* the caller's own; a cycle never reads it */
};

/* Small and dense. It names one request of a request table, and is used again afterwards. */
typedef uint32_t request_id;
typedef VEC(request_id) request_idvec;
#define NO_REQUEST UINT32_MAX

typedef VEC(struct request) requestvec;

/*
 * Appends the account that a job is charged to: its AccountingGroup, else its Owner, then `@` and
 * the domain of its User, else `domain`. False, with nothing appended, if the job names nobody or
 * the name holds white space.
 */
bool job_submitter(struct buf *out, const struct ad *job, const char *domain);

#endif
