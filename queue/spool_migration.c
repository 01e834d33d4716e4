/*
 * spool_migration.c - release 1.0 kept spooled files in the table `chunk`. They move to packs a job
 * or a cluster at a time, so a start that is cut short or runs out of room loses nothing.
 */
#include "base/log.h"
#include "queue/internal.h"
#include "queue/spool.h"

struct chunk_move {
    struct queue *queue;
    struct pack *pack;
    struct batch *rows;
    struct allot_err failure; /* empty if there is none */
};

static void note_failure(void *context, const char *failure)
{
    if (failure != NULL)
        err_set(&((struct chunk_move *)context)->failure, "cannot write %s", failure);
}

static int check(const struct chunk_move *move, struct allot_err *err)
{
    return move->failure.text[0] != '\0' ? err_set(err, "%s", move->failure.text) : 0;
}

static int flush(struct chunk_move *move, struct allot_err *err)
{
    pack_flush(move->pack, note_failure, move);
    packs_finish(move->queue->packs);
    return check(move, err);
}

static int move_chunk(void *context, struct row *row, struct allot_err *err)
{
    struct chunk_move *move = context;
    struct pack_extent extent = pack_add(move->pack, row_bytes(row, 2));
    struct sql_arg file = sql_int(row_int(row, 0)), start = sql_int(row_int(row, 1));

    batch_add(move->rows, "REPLACE INTO piece VALUES (?, ?, ?, ?, ?, ?, NULL)",
              SQL_ARGS(file, start, SQL_EXTENT(extent)));
    batch_add(move->rows, "DELETE FROM chunk WHERE file = ? AND start = ?", SQL_ARGS(file, start));
    return pack_unflushed(move->pack) >= FILE_CHUNK_BYTES ? flush(move, err) : 0;
}

static int move_files_of(struct queue *queue, struct job_id owner, struct allot_err *err)
{
    struct chunk_move move = { queue, pack_begin(queue->packs), .rows = batch_create() };
    int rc = store_query(queue->reader,
                         "SELECT file, start, bytes FROM file JOIN chunk ON file = id"
                         " WHERE cluster = ? AND proc = ?",
                         SQL_ARGS(SQL_JOB_ID(owner)), move_chunk, &move, err);

    if (rc == 0 && (rc = flush(&move, err)) == 0) {
        writer_commit(queue->writer, move.rows, BATCH_DROP, note_failure, &move);
        writer_finish(queue->writer);
        rc = check(&move, err);
    } else {
        batch_destroy(move.rows);
    }
    pack_release(move.pack);
    return rc;
}

typedef VEC(struct job_id) ownervec;

static int take_owner(void *owners, struct row *row, struct allot_err *err)
{
    (void)err;
    vec_push((ownervec *)owners,
             (struct job_id){ (int32_t)row_int(row, 0), (int32_t)row_int(row, 1) });
    return 0;
}

int spool_migrate(struct queue *queue, struct allot_err *err)
{
    ownervec owners = { 0 };
    int rc = store_query(queue->reader,
                         "SELECT DISTINCT cluster, proc FROM chunk CROSS JOIN file ON id = file",
                         NULL, take_owner, &owners, err);

    if (owners.count > 0)
        log_info("moving the files of %zu jobs and clusters to the spool", owners.count);
    for (size_t i = 0; rc == 0 && i < owners.count; i++)
        rc = move_files_of(queue, owners.items[i], err);
    vec_free(&owners);
    return rc;
}
