#include "queue/job_history.h"

#include <sys/param.h>

#include "classad/preparsed.h"
#include "queue/internal.h"

#define JOBS_BY(position)                                                                          \
    "SELECT " position ", cluster, ad, require_intact(checksum, id, cluster, proc, ended, ad)"     \
    " FROM history WHERE "
#define A_FEW " LIMIT 64"
#define OF_CLUSTER JOBS_BY("proc") "history.cluster = ? AND proc BETWEEN ? AND ? ORDER BY 1"

enum {
    TOKEN_LIFETIME_S = 2 * 86400, /* longer than any FAILOVER_WAIT */
    SHORT_VALUE_MAX = 32,
    SCAN_STOPS = 1, /* what a row_receiver returns for that */
};

struct history_scan {
    struct queue *queue;
    struct history_cursor *cursor;
    advec *jobs;
    size_t bytes; /* of the ads that it has read */
};

static void add_simple_lines(struct buf *out, struct span text)
{
    struct span line;

    while (span_next_line(&text, &line)) {
        const char *equals = memchr(line.data, '=', line.len);
        struct span value =
            span_trim(span_after(line, equals != NULL ? (size_t)(equals + 1 - line.data) : 0));

        if (value.len <= SHORT_VALUE_MAX ||
            (value.data[0] == '"' &&
             memchr(value.data + 1, '"', value.len - 1) == value.data + value.len - 1))
            buf_printf(out, "%.*s\n", SPAN_ARGS(line));
    }
}

/* Returns as a row_receiver does. */
static int read_ad(struct history_scan *scan, const struct ad *parent, struct span text,
                   const struct ad **ad, struct allot_err *err)
{
    struct history_cursor *cursor = scan->cursor;
    struct buf simple = { 0 };

    scan->bytes += text.len;
    if (text.len > LOOP_PARSES_BYTES_MAX && !cursor->reads_whole) {
        add_simple_lines(&simple, text);
        text = (struct span){ buf_text(&simple), simple.len };
    } else if (text.len > LOOP_PARSES_BYTES_MAX) {
        if (text.len != cursor->preparsed.len ||
            memcmp(text.data, cursor->preparsed.data, text.len) != 0) {
            buf_add(&cursor->large, text.data, text.len);
            return SCAN_STOPS;
        }
        text = cursor->preparsed;
    }
    *ad = stored_ad_read(scan->queue->store, parent, text, err);
    buf_free(&simple);
    return *ad != NULL ? 0 : -1;
}

static int take_cluster(void *context, struct row *row, struct allot_err *err)
{
    struct history_scan *scan = context;
    const struct ad *cluster;
    int rc = read_ad(scan, NULL, row_bytes(row, 1), &cluster, err);

    if (rc != 0)
        return rc;
    ad_release(scan->cursor->cluster);
    scan->cursor->cluster = cluster;
    scan->cursor->cluster_id = row_int(row, 0);
    return 0;
}

static int take_job(void *context, struct row *row, struct allot_err *err)
{
    struct history_scan *scan = context;
    struct history_cursor *cursor = scan->cursor;
    int64_t cluster_id = row_int(row, 1);
    const struct ad *job;
    int rc = 0;

    if (cursor->cluster_id != cluster_id)
        rc =
            store_query(scan->queue->reader,
                        "SELECT id, ad, require_intact(checksum, id, ad) FROM cluster WHERE id = ?",
                        SQL_ARGS(sql_int(cluster_id)), take_cluster, scan, err);
    if (rc == 0 && cursor->cluster_id != cluster_id)
        rc = err_set(err, "its ad is missing");
    if (rc == 0)
        rc = read_ad(scan, cursor->cluster, row_bytes(row, 2), &job, err);
    if (rc != 0)
        return rc < 0 ? err_prefix(err, "the history of cluster %d is damaged", (int)cluster_id)
                      : rc;
    vec_push(scan->jobs, job);
    cursor->position = row_int(row, 0);
    cursor->has_begun = true;
    return scan->bytes > LOOP_PARSES_BYTES_MAX ? SCAN_STOPS : 0;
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

    if (!cursor->reads_whole) {
        ad_release(cursor->cluster);
        cursor->cluster = NULL;
        cursor->cluster_id = 0;
    }
    return rc < 0 ? -1 : 0;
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
