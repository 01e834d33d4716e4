/* launch.h - starting one program, with its account, folder, streams and limits. */
#ifndef ALLOT_NODE_LINUX_LAUNCH_H
#define ALLOT_NODE_LINUX_LAUNCH_H

#include "node/linux/cpus.h"
#include "node/linux/job_account.h"

/* A NULL path means none, or for a stream /dev/null. */
struct launch {
    strvec arguments; /* the first is the program's path */
    strvec environment;
    const struct local_account *account; /* NULL keeps the agent's own */
    const char *directory;
    const char *stdin_path;
    const char *stdout_path; /* NULL gives the program the caller's own */
    const char *stderr_path;
    const char *cgroup;
    const struct cpus *cpus; /* NULL leaves it unbound */
    const char *cpu_list;
    bool in_background;
};

struct launch_failure {
    int error_number;
    bool blames_program; /* it or its standard input is not what it should be; the machine is */
    struct allot_err err;
};

/* Returns the process, which leads its own group, or -1. `failure` starts as zeros. */
pid_t launch_program(const struct launch *launch, struct launch_failure *failure);
/* Whether this errno tells of the machine's state, whatever file or program it was about. */
bool is_machine_error(int error_number);

#endif
