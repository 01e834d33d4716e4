/* cgroup.h - cgroup v2: the limits around the agent, and a cgroup for each job. */
#ifndef ALLOT_NODE_LINUX_CGROUP_H
#define ALLOT_NODE_LINUX_CGROUP_H

#include <stdbool.h>

#include "base/err.h"

/* The folder of the cgroup that the agent was started in, or NULL. The caller frees it. */
char *cgroup_of_self(void);

struct cgroup_limits {
    double cpus; /* both are infinite where there is no limit */
    double memory_mb;
};

/* The tightest in `dir`, which may be NULL, and above it. */
struct cgroup_limits cgroup_limits_around(const char *dir);

/*
 * Readies `dir` to hold jobs' cgroups, which means moving its processes into a leaf. Root may write
 * anywhere, so unless `was_named` it takes only a cgroup that it has to itself.
 */
int cgroup_take_over(const char *dir, bool was_named, struct allot_err *err);
/* Kills and removes the cgroups in `dir` whose names start with `prefix`. */
void cgroup_sweep(const char *dir, const char *prefix);

struct cgroup_request {
    double cpus;
    double memory_mb;
    bool in_background;
};

int cgroup_create(const char *path, const struct cgroup_request *request, struct allot_err *err);
/* Moves the calling process. */
int cgroup_enter(const char *path, struct allot_err *err);
void cgroup_kill(const char *path);
/* Its processes must be gone. */
void cgroup_remove(const char *path);

struct cgroup_usage {
    double user_seconds;
    double system_seconds;
    double memory_mb; /* without the file cache, which the kernel can take back */
    bool out_of_memory;
};

/* False if the kernel gives no figures. `out_of_memory` is set all the same. */
bool cgroup_measure(const char *path, struct cgroup_usage *usage);

#endif
