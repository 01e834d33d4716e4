#include "queue/job_history.h"

#include <sys/param.h>

#include "queue/internal.h"

#define JOBS_BY(position)                                                                          \
    "SELECT " position ", cluster, history.ad, cluster.ad,"                                        \
    " require_intact(history.checksum, history.id, cluster, proc, ended, history.ad),"             \
    " require_intact(cluster.checksum, cluster.id, cluster.ad)"                                    \
    " FROM history JOIN cluster ON cluster.id = history.cluster WHERE "
#define A_FEW " LIMIT 64"
#define OF_CLUSTER JOBS_BY("proc") "history.cluster = ? AND proc BETWEEN ? AND ? ORDER BY 1"

enum {
    TOKEN_LIFETIME_S = 2 * 86400 /* longer than any FAILOVER_WAIT */
};

struct history_scan {
    struct queue *queue;
    struct history_cursor *cursor;
    advec *jobs;
    int64_t cluster_id;
    const struct ad *cluster;
};

static int take_job(void *context, struct row *row, struct allot_err *err)
{
    struct history_scan *scan = context;
    struct ad_store *store = scan->queue->store;
    const struct ad *job = NULL;

    if (scan->cluster == NULL || scan->cluster_id != row_int(row, 1)) {
        const struct ad *previous = scan->cluster;

        scan->cluster_id = row_int(row, 1);
        scan->cluster = stored_ad_read(store, NULL, row_bytes(row, 3), err);
        ad_release(previous);
    }
    if (scan->cluster != NULL)
        job = stored_ad_read(store, scan->cluster, row_bytes(row, 2), err);
    if (job == NULL)
        return err_prefix(err, "the history of cluster %d is damaged", (int)scan->cluster_id);
    vec_push(scan->jobs, job);
    scan->cursor->position = row_int(row, 0);
    scan->cursor->has_begun = true;
    return 0;
}

static int read_cluster(struct history_scan *scan, struct allot_err *err)
{
    const struct history_cursor *cursor = scan->cursor;
    int64_t low = cursor->only.proc;
    int64_t high = cursor->only.proc == ALL_PROCS ? INT32_MAX : cursor->only.proc;

    if (cursor->has_begun && cursor->oldest_first)
        low = cursor->position + 1;
    else if (cursor->has_begun)
        high = cursor->position - 1;
    return store_query(
        scan->queue->reader, cursor->oldest_first ? OF_CLUSTER A_FEW : OF_CLUSTER " DESC" A_FEW,
        SQL_ARGS(sql_int(cursor->only.cluster), sql_int(low), sql_int(high)), take_job, scan, err);
}

static int read_all(struct history_scan *scan, struct allot_err *err)
{
    const struct history_cursor *cursor = scan->cursor;
    int64_t start = cursor->oldest_first ? 0 : INT64_MAX;

    return store_query(
        scan->queue->reader,
        cursor->oldest_first ? JOBS_BY("history.id") "history.id > ? ORDER BY 1" A_FEW
                             : JOBS_BY("history.id") "history.id < ? ORDER BY 1 DESC" A_FEW,
        SQL_ARGS(sql_int(cursor->has_begun ? cursor->position : start)), take_job, scan, err);
}

int job_history_read(struct queue *queue, struct history_cursor *cursor, advec *jobs,
                     struct allot_err *err)
{
    struct history_scan scan = { .queue = queue, .cursor = cursor, .jobs = jobs };
    int rc = cursor->only.cluster == 0 ? read_all(&scan, err) : read_cluster(&scan, err);

    ad_release(scan.cluster);
    return rc;
}

#define OF_JOB_IN(table) table ".cluster = history.cluster AND " table ".proc = history.proc"
#define HAS_EXPIRED(table)                                                                         \
    "EXISTS (SELECT 1 FROM history WHERE " OF_JOB_IN(table) " AND ended <= ?)"
#define HAS_ROWS_IN(table) "EXISTS (SELECT 1 FROM " table " WHERE " OF_JOB_IN(table) ")"

void job_history_trim(struct queue *queue, int64_t now)
{
    int64_t earliest_now = now - MAX(queue->clock_shift, 0);
    const struct sql_arg *expiry = SQL_ARGS(sql_int(earliest_now - queue->rules->spool_lifetime_s));

    batch_add(queue->changes, "DELETE FROM submit_token WHERE submitted < ?",
              SQL_ARGS(sql_int(earliest_now - TOKEN_LIFETIME_S)));
    batch_add(queue->changes, "DELETE FROM file WHERE " HAS_EXPIRED("file"), expiry);
    batch_add(queue->changes,
              "DELETE FROM log_entry WHERE account IS NULL AND " HAS_EXPIRED("log_entry"), expiry);
    batch_add(queue->changes,
              "DELETE FROM history WHERE id <= (SELECT max(id) FROM history) - ?"
              " AND NOT " HAS_ROWS_IN("file") " AND NOT " HAS_ROWS_IN("log_entry"),
              SQL_ARGS(sql_int(queue->rules->history_jobs_max)));
    batch_add(queue->changes,
              "DELETE FROM cluster"
              " WHERE NOT EXISTS (SELECT 1 FROM history WHERE history.cluster = cluster.id)"
              " AND NOT EXISTS (SELECT 1 FROM job WHERE job.cluster = cluster.id)",
              NULL);
}
