/* job_views.h - jobs as tables with the columns of condor_q and condor_history, one row a job. */
#ifndef ALLOT_CLI_JOBS_JOB_VIEWS_H
#define ALLOT_CLI_JOBS_JOB_VIEWS_H

#include "classad/adfile.h"
#include "cli/jobs/job_result.h"

enum job_view {
    VIEW_QUEUED,
    VIEW_RUNNING,
    VIEW_HELD,
    VIEW_STARTS,
    VIEW_ENDED,
    VIEW_RESULTS,
};

/* The attributes that any of the views reads. */
#define JOB_VIEW_READS                                                                             \
    "ClusterId ProcId Owner QDate JobStatus JobPrio RemoteWallClockTime JobCurrentStartDate "      \
    "MemoryUsage ImageSize Cmd Args Arguments RemoteHost EnteredCurrentStatus HoldReason "         \
    "HoldReasonCode HoldReasonSubCode IdleReason ExpectedStart LastRemoteHost " JOB_RESULT_READS

void job_view_print(enum job_view view, const advec *jobs, int64_t now);

/* Why the job is idle or held, borrowed, or NULL. */
const char *job_wait_reason(const struct ad *job);

#endif
