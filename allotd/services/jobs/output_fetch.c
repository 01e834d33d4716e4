/* output_fetch.c - `allot fetch`: one job's output and Log events, from the spool. */
#include "allotd/services/jobs/selection.h"
#include "queue/job_history.h"
#include "queue/log_entries.h"
#include "queue/spool.h"

struct fetching {
    struct jobs *jobs;
    struct call *call;
    struct selection selection;
    spool_filevec files;
    size_t sent; /* whole files */
    int64_t offset;
};

static void end_fetching(void *state)
{
    struct fetching *fetching = state;

    spool_files_free(&fetching->files);
    selection_free(&fetching->selection);
    free(fetching);
}

/* The files are parts, and the events are the reply. */
static int next_piece(void *state, struct buf *body, struct ad_builder **fields,
                      struct allot_err *err)
{
    struct fetching *fetching = state;
    struct ad_store *store = server_store(fetching->jobs->server);
    struct store *reader = queue_reader(fetching->jobs->queue);
    struct job_id id = fetching->selection.range;
    const struct spool_file *file;

    if (fetching->sent == fetching->files.count) {
        if (log_entries_kept(reader, id, body, err) < 0)
            return -1;
        *fields = file_piece_fields(store, &(struct file_piece){ .kind = FILE_LOG, .name = "" });
        return 0;
    }
    file = &fetching->files.items[fetching->sent];
    if (spool_read(queue_packs(fetching->jobs->queue), reader, id, file->id, fetching->offset, body,
                   err) < 0)
        return -1;
    *fields = file_piece_fields(store, &(struct file_piece){ .kind = file->kind,
                                                             .name = file->name,
                                                             .mode = file->mode,
                                                             .offset = fetching->offset });
    fetching->offset += FILE_CHUNK_BYTES;
    if (fetching->offset >= file->size) {
        fetching->sent++;
        fetching->offset = 0;
    }
    return 1;
}

/* Appends the job's ad, from the queue or else from the history, if it is in either. */
static int find_job(struct queue *queue, struct job_id id, advec *found, struct allot_err *err)
{
    const struct job *job = queue_find(queue, id);

    if (job == NULL)
        return job_history_read(queue, &(struct history_cursor){ .only = id }, found, err);
    vec_push(found, ad_keep(job->ad));
    return 0;
}

/* False if it has ended the call. */
static bool list_files(struct fetching *fetching)
{
    struct queue *queue = fetching->jobs->queue;
    struct job_id id = fetching->selection.range;
    const struct job *queued = queue_find(queue, id);
    bool is_arriving = queued != NULL && queued->claim != NULL;
    bool is_listed = false;
    struct allot_err err;
    advec found = { 0 };

    if (find_job(queue, id, &found, &err) < 0 ||
        (!is_arriving && spool_list_output(queue_reader(queue), id, &fetching->files, &err) < 0))
        call_fail(fetching->call, "%s", err.text);
    else if (found.count == 0)
        call_fail(fetching->call, "there is no job " JOB_ID_FORMAT, JOB_ID_ARGS(id));
    else if (!selection_controls(&fetching->selection, found.items[0]))
        call_deny(fetching->call, "job " JOB_ID_FORMAT " is not yours", JOB_ID_ARGS(id));
    else
        is_listed = true;
    advec_free(&found);
    return is_listed;
}

static void start_sending(void *context, const char *failure)
{
    static const struct stream stream = { next_piece, end_fetching };
    struct fetching *fetching = context;

    (void)failure;
    if (list_files(fetching))
        call_stream(fetching->call, &stream, fetching);
    else
        end_fetching(fetching);
}

void handle_job_fetch(void *self, struct call *call)
{
    struct jobs *jobs = self;
    struct fetching fetching = { .jobs = jobs, .call = call };

    if (!selection_read(&fetching.selection, call))
        return;
    if (fetching.selection.range.cluster == 0 || fetching.selection.range.proc == ALL_PROCS) {
        selection_free(&fetching.selection);
        call_fail(call, "the field Job must be CLUSTER.PROC");
        return;
    }
    queue_commit(jobs->queue, start_sending, xmemdup(&fetching, sizeof(fetching)));
}
