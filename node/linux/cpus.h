/* cpus.h - the CPUs that the agent may use, through hwloc. HWLOC_SYNTHETIC pretends to others. */
#ifndef ALLOT_NODE_LINUX_CPUS_H
#define ALLOT_NODE_LINUX_CPUS_H

#include <sys/types.h>

#include "base/err.h"
#include "node/node.h"

struct cpus;

struct cpus *cpus_discover(struct allot_err *err);
void cpus_destroy(struct cpus *cpus); /* accepts NULL */

/* Borrowed. Its CPUs are hardware threads. */
const struct topology *cpus_topology(const struct cpus *cpus);
size_t cpus_physical_cores(const struct cpus *cpus);

/* The job's CPUs by the kernel's numbers, such as "0-3,8". The caller frees the list. */
char *cpus_of_job(const struct cpus *cpus, const struct node *node, const struct node_claim *claim);
/* Binds all the threads of a process to such a list, if it still lives. */
void cpus_bind(const struct cpus *cpus, pid_t pid, const char *list);

#endif
