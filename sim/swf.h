/* swf.h - one line of the Standard Workload Format. */
#ifndef ALLOT_SIM_SWF_H
#define ALLOT_SIM_SWF_H

#include "base/err.h"
#include "base/text.h"

/* What the line leaves unknown is negative, but for the first three. */
struct swf_job {
    double submitted_s;
    double run_s;
    double cores;
    double cpu_s;              /* the mean over its cores */
    double memory_kb_per_core; /* as requested, else as used */
    double requested_s;
    double user;
    double group;
};

/* Returns 1 for a job, 0 for a comment or a blank line, and -1 with the cause for anything else. */
int swf_read_line(struct span line, struct swf_job *job, struct allot_err *err);

#endif
