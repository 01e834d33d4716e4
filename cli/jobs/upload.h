/* upload.h - sends a submit's jobs and their input files to allotd. */
#ifndef ALLOT_CLI_JOBS_UPLOAD_H
#define ALLOT_CLI_JOBS_UPLOAD_H

#include "cli/common/connect.h"

/* The consecutive jobs of one cluster, borrowed. */
struct cluster_jobs {
    const struct ad *const *jobs;
    size_t count;
};

/* Within a submit that has begun. A file that several jobs name is sent once. */
int upload_cluster(struct manager_connection *connection, struct cluster_jobs cluster,
                   struct allot_err *err);

#endif
