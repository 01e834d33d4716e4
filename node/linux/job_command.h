/* job_command.h - the arguments, environment and signals that a job's ad asks for. */
#ifndef ALLOT_NODE_LINUX_JOB_COMMAND_H
#define ALLOT_NODE_LINUX_JOB_COMMAND_H

#include "classad/ad.h"

/* Appends the words after the program's name. */
int job_arguments(const struct ad *job, strvec *words, struct allot_err *err);
/* Appends NAME=value strings: the job's own, and those by which HTCondor tells a job where it is.
 */
int job_environment(const struct ad *job, const struct ad *slot, const char *claim_dir,
                    strvec *variables, struct allot_err *err);
/* The signal that asks the job to end. */
int job_soft_kill_signal(const struct ad *job);

#endif
