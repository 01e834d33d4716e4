/* procs.h - finding and measuring processes through /proc. */
#ifndef ALLOT_NODE_LINUX_PROCS_H
#define ALLOT_NODE_LINUX_PROCS_H

#include <sys/types.h>

#include "base/vec.h"

struct process_tree {
    VEC(pid_t) pids;
    double user_seconds; /* with the children that they have waited for */
    double system_seconds;
    double resident_mb; /* a shared page counts once for each process */
    size_t runnable;    /* threads */
};

/* All descendants of the calling process. The caller frees `pids`. */
struct process_tree procs_below_self(void);
/* Slower to find than `resident_mb`, and counts each page once. */
double procs_proportional_mb(const struct process_tree *tree);

/* Kills the processes with a variable that starts so, such as "A=/b/". Returns how many. */
size_t procs_kill_marked(const char *mark);

/* As fork(), with all signals blocked in the child, where the parent's handlers must not run. */
pid_t procs_fork_quietly(void);
/* In a new child: closes all but the standard three and `keep`, which must not be one of them. */
void procs_close_descriptors(int keep);

/* What the machine could give to programs now. */
double procs_available_memory_mb(void);

#endif
