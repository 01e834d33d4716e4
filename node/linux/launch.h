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

/* Returns the process, which leads its own group, or -1 with `err` filled and errno set. */
pid_t launch_program(const struct launch *launch, struct allot_err *err);

#endif
