/* waiting.h - the two ways in which `allot wait` learns that jobs have ended. */
#ifndef ALLOT_CLI_WAIT_WAITING_H
#define ALLOT_CLI_WAIT_WAITING_H

#include "cli/common/connect.h"
#include "cli/jobs/job_result.h"
#include "pool/job_id.h"

struct waiting {
    struct manager_connection connection; /* not yet open */
    VEC(struct job_id) wanted;            /* jobs and clusters; in a log, none means all */
    double deadline;                      /* by clock_steady() */
    int pause_ms;

    size_t ended;
    size_t failed;
    struct buf first_failure; /* "12.3: exit 1" */
};

enum wait_end {
    WAIT_FAILED = -1, /* with `err` filled */
    WAIT_TIME_IS_UP,
    WAIT_ALL_ENDED,
};

enum wait_end wait_in_pool(struct waiting *waiting, struct allot_err *err);
enum wait_end wait_in_log(struct waiting *waiting, const char *path, struct allot_err *err);

/* For those two. */

/* Sleeps, a little longer each time. False if the deadline has passed. */
bool waiting_pause(struct waiting *waiting);
void waiting_count_end(struct waiting *waiting, struct job_id job, struct job_result result);
/* "12.3", or "12" for a cluster. The caller frees it. */
char *job_id_text(struct job_id id);

#endif
