/* host.h - the machine that the agent runs on, as found when it starts. */
#ifndef ALLOT_NODE_LINUX_HOST_H
#define ALLOT_NODE_LINUX_HOST_H

#include "classad/builder.h"
#include "node/linux/cpus.h"
#include "node/linux/job_account.h"

struct host {
    struct local_account account;
    struct cpus *cpus;
    char *cpu_info;       /* for cpu_features.h */
    char *execute_dir;    /* this node's own */
    char *cgroup;         /* where jobs' cgroups go; NULL if there is no such place */
    char *cgroup_problem; /* then, why not */
    double detected_cpus;
    double detected_memory_mb;
    struct machine machine; /* with no attributes yet */
};

/* Borrows `name`. Start from `{ 0 }`, and call host_close() whatever happens. */
int host_open(struct host *host, const struct config *config, const char *name,
              struct allot_err *err);
void host_close(struct host *host);

/* Sets Arch, OpSys and the other facts by which jobs choose a machine. */
void host_describe(const struct host *host, const struct config *config, struct ad_builder *ad);

struct machine_usage host_measure(const struct host *host);

/* A claim's folder, and its cgroup or NULL. The caller frees them. */
char *host_claim_dir(const struct host *host, const char *claim);
char *host_claim_cgroup(const struct host *host, const char *claim);
/* Kills what an earlier agent left running, and returns how many processes were found. */
size_t host_kill_leftovers(const struct host *host);

/*
 * Runs each MACHINE_RESOURCE_INVENTORY_<name>, and sets MACHINE_RESOURCE_<name> in the config from
 * what it prints. Returns all that they printed, for the caller to release, or NULL.
 */
const struct ad *host_take_inventory(struct config *config, struct ad_store *store,
                                     struct allot_err *err);

#endif
