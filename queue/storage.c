/* storage.c - jobs to and from their rows. */
#include <sys/param.h>

#include "classad/print.h"
#include "pool/attr_names.h"
#include "queue/internal.h"
#include "queue/spool.h"
#include "submit/submit.h"

const struct ad *stored_ad_read(struct ad_store *store, const struct ad *parent, struct span text,
                                struct allot_err *err)
{
    struct ad_builder *builder = parent != NULL ? ad_begin_child(parent) : ad_begin(store);
    size_t line = 0;

    if (ad_set_lines(builder, &text, SYNTAX_NEW, &line, err) < 0) {
        ad_abandon(builder);
        return NULL;
    }
    return ad_finish(builder);
}

struct loading {
    struct queue *queue;
    struct cluster *cluster;
};

static int load_job(void *context, struct row *row, struct allot_err *err)
{
    struct loading *loading = context;
    struct cluster *cluster = loading->cluster;
    int64_t proc = row_int(row, 0);
    const struct ad *ad;

    if (proc < (int64_t)cluster->jobs.count || proc >= SUBMIT_JOBS_MAX)
        return err_set(err, "cluster %d has a job with a bad number", cluster->id);
    ad = stored_ad_read(loading->queue->store, cluster->ad, row_bytes(row, 1), err);
    if (ad == NULL)
        return err_prefix(err, "job %d.%d is damaged", cluster->id, (int)proc);
    cluster_add_job(cluster, (int32_t)proc, ad);
    return 0;
}

static int load_cluster(void *context, struct row *row, struct allot_err *err)
{
    struct queue *queue = context;
    int32_t id = (int32_t)row_int(row, 0);
    const struct ad *ad = stored_ad_read(queue->store, NULL, row_bytes(row, 1), err);
    struct loading loading = { queue, NULL };
    int rc;

    if (ad == NULL)
        return err_prefix(err, "cluster %d is damaged", id);
    loading.cluster = cluster_create(id, ad);
    if (ad_string(ad, ATTR_OWNER) == NULL)
        rc = err_set(err, "cluster %d has no owner", id);
    else
        rc = store_query(queue->reader, "SELECT proc, ad FROM job WHERE cluster = ? ORDER BY proc",
                         SQL_ARGS(sql_int(id)), load_job, &loading, err);
    if (rc < 0) {
        cluster_destroy(loading.cluster);
        return -1;
    }
    queue_admit(queue, ad_string(ad, ATTR_OWNER), (ptrdiff_t)loading.cluster->live);
    queue_add_cluster(queue, loading.cluster);
    return 0;
}

int queue_load(struct queue *queue, struct allot_err *err)
{
    /* What release 1.0 kept of a submit that it died in. Its id may be given out again. */
    batch_add(queue->changes, "DELETE FROM file WHERE cluster NOT IN (SELECT id FROM cluster)",
              NULL);
    if (store_query_int(queue->reader,
                        "SELECT max(id) FROM (SELECT id FROM cluster"
                        " UNION ALL SELECT seq FROM sqlite_sequence WHERE name = 'cluster')",
                        NULL, &queue->last_cluster_id, err) < 0)
        return -1;
    return store_query(queue->reader,
                       "SELECT id, ad FROM cluster"
                       " WHERE EXISTS (SELECT 1 FROM job WHERE job.cluster = id) ORDER BY id",
                       NULL, load_cluster, queue, err);
}

/* The caller frees the text. */
static char *own_text(const struct ad *ad)
{
    struct buf text = { 0 };

    ad_print_exact(&text, ad, &(struct ad_selection){ .own_only = true });
    return buf_take(&text);
}

void cluster_write(struct batch *batch, const struct cluster *cluster)
{
    char *text = own_text(cluster->ad);

    batch_add(batch, "INSERT INTO cluster VALUES (?, ?, NULL)",
              SQL_ARGS(sql_int(cluster->id), sql_text(text)));
    free(text);
}

void job_write(struct batch *batch, const struct job *job)
{
    char *text = own_text(job->ad);

    batch_add(batch, "REPLACE INTO job VALUES (?1, ?2, ?3, row_checksum(?1, ?2, ?3))",
              SQL_ARGS(SQL_JOB_ID(job->id), sql_text(text)));
    free(text);
}

void job_save(struct queue *queue, struct job *job, struct ad_builder *builder)
{
    job_replace_ad(queue, job, builder);
    job_write(queue->changes, job);
}

void job_retire(struct queue *queue, struct job *job, int64_t now)
{
    struct job_id id = job->id;
    char *text = own_text(job->ad);

    batch_add(queue->changes, "DELETE FROM job WHERE cluster = ? AND proc = ?",
              SQL_ARGS(SQL_JOB_ID(id)));
    batch_add(queue->changes, "REPLACE INTO history VALUES (NULL, ?, ?, ?, ?, NULL)",
              SQL_ARGS(SQL_JOB_ID(id), sql_int(now - MIN(queue->clock_shift, 0)), sql_text(text)));
    free(text);
    if (job_forget(queue, job))
        spool_delete(queue->changes, (struct job_id){ id.cluster, ALL_PROCS });
}
