#include "queue/log_entries.h"

#include "pool/attr_names.h"
#include "queue/internal.h"
#include "queue/job_files.h"

void log_entry_add(struct batch *batch, const struct job *job, struct buf *event)
{
    char *path = job_path(job->ad, ATTR_USER_LOG);

    if (path != NULL)
        batch_add(batch, "INSERT INTO log_entry VALUES (NULL, ?, ?, ?, ?, ?, NULL)",
                  SQL_ARGS(SQL_JOB_ID(job->id), sql_text(job_account(job->ad)), sql_text(path),
                           sql_text(buf_text(event))));
    free(path);
    buf_free(event);
}

void log_runs_free(log_runvec *runs)
{
    vec_foreach (run, runs) {
        free(run->account);
        free(run->path);
        buf_free(&run->events);
    }
    vec_free(runs);
}

static int take_due(void *context, struct row *row, struct allot_err *err)
{
    log_runvec *runs = context;
    int64_t id = row_int(row, 0);
    const char *account = row_text(row, 1);
    const char *path = row_text(row, 2);

    (void)err;
    if (runs->count == 0 || strcmp(vec_last(runs).account, account) != 0 ||
        strcmp(vec_last(runs).path, path) != 0)
        vec_push(runs, (struct log_run){
                           .first = id, .account = xstrdup(account), .path = xstrdup(path) });
    vec_last(runs).last = id;
    buf_puts(&vec_last(runs).events, row_text(row, 3));
    return 0;
}

int log_entries_due(struct store *reader, int64_t after, log_runvec *runs, struct allot_err *err)
{
    return store_query(reader,
                       "SELECT id, account, path, event FROM log_entry INDEXED BY log_entry_due"
                       " WHERE id > ? AND account IS NOT NULL ORDER BY id LIMIT 1000",
                       SQL_ARGS(sql_int(after)), take_due, runs, err);
}

void log_entries_settle(struct queue *queue, const struct log_run *run)
{
    batch_add(queue->changes,
              run->is_written
                  ? "DELETE FROM log_entry WHERE id BETWEEN ? AND ? AND account IS NOT NULL"
                  : "UPDATE log_entry SET account = NULL WHERE id BETWEEN ? AND ?",
              SQL_ARGS(sql_int(run->first), sql_int(run->last)));
}

static int take_event(void *events, struct row *row, struct allot_err *err)
{
    (void)err;
    buf_puts(events, row_text(row, 0));
    return 0;
}

int log_entries_kept(struct store *reader, struct job_id job, struct buf *events,
                     struct allot_err *err)
{
    return store_query(reader,
                       "SELECT event FROM log_entry"
                       " WHERE cluster = ? AND proc = ? AND account IS NULL ORDER BY id",
                       SQL_ARGS(SQL_JOB_ID(job)), take_event, events, err);
}
