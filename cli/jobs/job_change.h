/* job_change.h - what the commands that change queued jobs share: choosing jobs, and the report. */
#ifndef ALLOT_CLI_JOBS_JOB_CHANGE_H
#define ALLOT_CLI_JOBS_JOB_CHANGE_H

#include "cli/common/connect.h"

/* For `shared` in a struct options. The ids are clear of any command's own. */
extern const struct option_spec *const job_change_options[];

/* What an operand or an option names. */
struct job_change_target {
    enum {
        TARGET_JOB, /* or a cluster */
        TARGET_OWNER,
        TARGET_CONSTRAINT,
        TARGET_ALL,
    } kind;
    const char *text;
};

struct job_change {
    const char *verb;
    const char *done;     /* "Job 1.0 ..." */
    const char *unsuited; /* "job 1.0 is ..." */
    struct manager_connection connection;
    VEC(struct job_change_target) targets;
    struct ad_builder *fields; /* the command's own, for each request */
    struct ad_builder *edits;  /* the body of job-edit; else NULL */
};

/* Borrows the texts. */
void job_change_init(struct job_change *change, const char *verb, const char *done,
                     const char *unsuited);
/* The same for job-edit. */
void job_change_init_edit(struct job_change *change, const char *done);
/* Takes an operand, or one of `job_change_options`. */
void job_change_option(struct job_change *change, int id, const struct options *options);
/* Makes the change to each target, frees it, and returns the exit status. */
int job_change_run(struct job_change *change, const struct options *options);

#endif
