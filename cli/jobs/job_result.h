/* job_result.h - whether a job that has left the queue did what it should. */
#ifndef ALLOT_CLI_JOBS_JOB_RESULT_H
#define ALLOT_CLI_JOBS_JOB_RESULT_H

#include "base/buf.h"
#include "classad/ad.h"

struct job_result {
    enum {
        RESULT_EXITED,
        RESULT_SIGNALLED,
        RESULT_REMOVED,
    } kind;
    int64_t number; /* the exit code, or the signal */
    int64_t success_code;
};

#define JOB_RESULT_READS "JobStatus ExitBySignal ExitSignal ExitCode JobSuccessExitCode"
/* job_result_is_failure(), as a constraint. */
#define JOB_HAS_FAILED "JobStatus == 3 || ExitCode =!= (JobSuccessExitCode ?: 0)"

struct job_result job_result_of(const struct ad *job);
bool job_result_is_failure(struct job_result result);
/* "ok", "exit 3", "signal 9" or "removed". */
void job_result_print(struct buf *out, struct job_result result);

#endif
