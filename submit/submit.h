/*
 * submit.h - a submit file in HTCondor's language, or ALICE's JDL, read into job ads.
 *
 * The ads have HTCondor's attributes. Iwd and Cmd are absolute; In, Out, Err, TransferInput and
 * TransferOutput are as written, relative to Iwd. Arguments are in `Args` (old syntax) or
 * `Arguments` (new). Input files are only measured: one that is missing is no error here.
 */
#ifndef ALLOT_SUBMIT_SUBMIT_H
#define ALLOT_SUBMIT_SUBMIT_H

#include "classad/ad.h"
#include "config/config.h"

enum {
    SUBMIT_FILE_BYTES_MAX = 64 << 20,
    SUBMIT_JOBS_MAX = 1000000, /* in one file */
    MACHINE_ATTRS_MAX = 32,    /* that a job may ask to keep of its slots, and for how many runs */
    MACHINE_ATTRS_HISTORY_MAX = 32,
};

/* All of it is borrowed until submit_close(). */
struct submit_context {
    struct ad_store *store;
    const struct config *config; /* JOB_DEFAULT_REQUEST*, SUBMIT_ATTRS and macros; not NULL */
    const char *owner;
    const char *domain; /* User is owner@domain */
    const char *cwd;    /* absolute */
    int64_t now;        /* QDate */
    int64_t cluster_id; /* ClusterId and $(Cluster) of the first cluster; later ones count up */
    char **environment; /* for `getenv`, as `environ`; may be NULL */
    strvec prepended;   /* `name=value` operands, read before the file */
    strvec appended;    /* -append lines, read before the first queue statement */
    const char *queue;  /* -queue: the statement's arguments, for a file with none; or NULL */
    void (*warn)(void *context, const char *text); /* each warning once, with file and line */
    void *warn_context;
};

struct submit;

/* "-" is standard input. JDL is told by its content. NULL with `err` filled on failure. */
struct submit *submit_open(const char *path, const struct submit_context *context,
                           struct allot_err *err);
/* The same from memory, where it may name no other file to read. `origin` is for errors. */
struct submit *submit_open_text(struct span text, const char *origin,
                                const struct submit_context *context, struct allot_err *err);
void submit_close(struct submit *submit); /* accepts NULL */

/*
 * Returns 1 and the next job, which the caller releases; 0 after the last; or -1 with the file,
 * line and cause in `err`. A failure can come after some jobs, so commit nothing until the end.
 *
 * ad_parent(*job) is the cluster's ad, with ClusterId. The job's own attributes are ProcId and
 * what differs from the first job. As in HTCondor, a file whose executable changes between queue
 * statements makes several clusters: the parent changes and ProcId starts again from 0.
 */
int submit_next(struct submit *submit, const struct ad **job, struct allot_err *err);

#endif
