/* internal.h - what the files of queue/ share. */
#ifndef ALLOT_QUEUE_INTERNAL_H
#define ALLOT_QUEUE_INTERNAL_H

#include "base/map.h"
#include "classad/builder.h"
#include "queue/queue.h"

enum {
    /* With its cluster's, and all that is added later, a job must still be an ad that can be read.
     */
    GIVEN_ATTRIBUTES_MAX = 5000
};

/* The requests of some consecutive procs. */
struct request_block {
    request_idvec ids;
    bool has_changed;
};

struct cluster {
    int32_t id;
    const struct ad *ad;
    VEC(struct job *) jobs; /* by proc; NULL for one that has left */
    size_t live;            /* how many are not NULL */
    VEC(struct request_block) blocks;
};

struct queue {
    struct ad_store *store;
    struct queue_rules *rules;
    struct journal *journal;
    struct writer *writer;
    struct packs *packs;
    struct store *reader;
    struct batch *changes; /* since the last commit */
    int64_t clock_shift;   /* the sum of the steps of the clock; the time less this is steady */

    VEC(struct cluster *) clusters; /* by id */
    int64_t last_cluster_id;
    size_t counts[JOB_HELD + 1]; /* by status */
    struct map owners;           /* name to a size_t: the jobs in the queue or on their way in */
    size_t admitted;             /* the sum of those */
    struct map accounting_names; /* an owner to a struct map of those submitted since the start */

    strvec request_attributes;         /* by which runs were found */
    VEC(struct job_id) changed_blocks; /* the first proc of each */
    request_idvec ended_requests;      /* of clusters that have gone */

    /* Of the update of the requests that is under way. */
    size_t blocks_due; /* those that had changed when it began, so that it ends whatever follows */
    size_t blocks_updated;
    struct autocluster_table *autoclusters; /* NULL until it is needed */
};

/* The two parameters of `cluster = ? AND proc = ?`. */
#define SQL_JOB_ID(id) sql_int((id).cluster), sql_int((id).proc)
/* The columns of `piece` that say where its bytes are. */
#define SQL_EXTENT(extent)                                                                         \
    sql_text((extent).pack), sql_int((extent).position), sql_int((extent).length),                 \
        sql_int((extent).digest)

/* cluster.c: the jobs in memory. */

/* Both take over the ad. */
struct cluster *cluster_create(int32_t id, const struct ad *ad);
struct job *cluster_add_job(struct cluster *cluster, int32_t proc, const struct ad *ad);
void cluster_destroy(struct cluster *cluster);
/* Takes over the cluster. Its jobs must have been counted by queue_admit(). */
void queue_add_cluster(struct queue *queue, struct cluster *cluster);
/* Adds to an owner's count of jobs, or takes from it, and returns the new count. */
size_t queue_admit(struct queue *queue, const char *owner, ptrdiff_t jobs);
/* NULL if there is none. */
struct cluster *queue_find_cluster(const struct queue *queue, int32_t id);
/* Ends the builder, whose ad becomes the job's, in memory only. */
void job_replace_ad(struct queue *queue, struct job *job, struct ad_builder *builder);
/* Frees the job. True if its cluster has gone with it. */
bool job_forget(struct queue *queue, struct job *job);

/* requests.c */

/* Call this when a job gains or loses its claim. */
void job_touch(struct queue *queue, struct job *job);
/* For a cluster that has joined the queue, and one that is about to leave it. */
void requests_note_cluster(struct queue *queue, struct cluster *cluster);
void requests_forget_cluster(struct queue *queue, const struct cluster *cluster);

/* storage.c: the jobs on disk. */

int queue_load(struct queue *queue, struct allot_err *err);
/* `parent` may be NULL. NULL if the text is damaged. */
const struct ad *stored_ad_read(struct ad_store *store, const struct ad *parent, struct span text,
                                struct allot_err *err);
void cluster_write(struct batch *batch, const struct cluster *cluster);
void job_write(struct batch *batch, const struct job *job);
/* job_replace_ad(), and among the changes for the next commit. */
void job_save(struct queue *queue, struct job *job, struct ad_builder *builder);
/* Moves a job that has no claim to the history, and frees it. */
void job_retire(struct queue *queue, struct job *job, int64_t now);

/* spool_migration.c */

int spool_migrate(struct queue *queue, struct allot_err *err);

/* lifecycle.c */

/* Begins the job's next ad, with this status. */
struct ad_builder *job_begin_status(const struct job *job, enum job_status status, int64_t now);

/* submission.c */

/* What the queue says of a job, and no person may. */
bool attr_is_reserved(const struct ad_name *name);

/* claim.c */

int claims_load(struct queue *queue, struct allot_err *err);
void claim_destroy(struct claim *claim); /* accepts NULL */

/* log_entries.c */

/* Keeps the text of an event for the job's Log, if it has one. Frees `event`. */
void log_entry_add(struct batch *batch, const struct job *job, struct buf *event);

#endif
