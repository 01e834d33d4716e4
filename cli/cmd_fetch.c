/* cmd_fetch.c - `allot fetch`: writes the output that allotd keeps for a job. */
#include <stdio.h>

#include "base/file.h"
#include "cli/jobs/queue_query.h"
#include "cli/subcommands.h"
#include "pool/attr_names.h"
#include "proto/job_verbs.h"
#include "queue/output_files.h"
#include "report/escape.h"

enum {
    OPTION_DIR = 1,
    FOLDER_MODE = 0777,
};

static const struct option_spec own_options[] = {
    { OPTION_DIR, "dir", "DIR", "Write into DIR, and not where the job's ad says.", false },
    { 0 },
};

struct fetch {
    struct manager_connection connection;
    const char *folder;
    advec jobs; /* of one operand */
    const struct ad *job;
    size_t files_written;
};

static int keep_job(void *context, const struct ad *job, struct allot_err *err)
{
    (void)err;
    vec_push((advec *)context, ad_keep(job));
    return 0;
}

static int list_jobs(struct fetch *fetch, const char *verb, const char *operand,
                     struct allot_err *err)
{
    struct ad_builder *fields = ad_begin(fetch->connection.store);

    ad_set_string(fields, ATTR_JOB, operand);
    ad_set_bool(fields, ATTR_FORWARDS, true);
    ad_set_string(fields, ATTR_PROJECTION,
                  "ClusterId ProcId Owner JobStatus Iwd Out Err UserLog TransferOutputRemaps");
    return client_call_ads(fetch->connection.client, verb, (struct payload){ .fields = fields },
                           keep_job, &fetch->jobs, err);
}

static void print_path(const char *path)
{
    struct buf line = { 0 };

    escape_terminal(&line, path);
    puts(buf_text(&line));
    buf_free(&line);
}

static int take_piece(void *context, const struct message *answer, struct allot_err *err)
{
    struct fetch *fetch = context;
    struct file_piece piece;
    char *path;
    int rc;

    if (file_piece_read(answer->fields, answer->body, &piece, err) < 0)
        return -1;
    if (piece.kind == FILE_LOG && piece.bytes.len == 0)
        return 0;
    path = job_output_path(fetch->job, &piece, fetch->folder);
    if (path == NULL)
        return 0;
    rc = piece.kind == FILE_LOG ? output_append_events(path, piece.bytes, true, err)
                                : output_write(path, &piece, false, err);
    if (rc == 0 && piece.offset == 0) {
        print_path(path);
        fetch->files_written++;
    }
    free(path);
    return rc;
}

static int fetch_job(struct fetch *fetch, const struct ad *job, struct allot_err *err)
{
    const char *me = ad_string(client_greeting(fetch->connection.client), ATTR_NAME);
    const char *owner = ad_string(job, ATTR_OWNER);
    struct job_id id = job_id_in(job);
    struct ad_builder *fields;
    char *text;

    /* Another person's ad must not choose where this one's rights are used. */
    if (fetch->folder == NULL && (me == NULL || owner == NULL || strcmp(me, owner) != 0))
        return err_set(err,
                       "permission denied: job " JOB_ID_FORMAT
                       " is not yours; an administrator can fetch it with -dir",
                       JOB_ID_ARGS(id));
    text = xasprintf(JOB_ID_FORMAT, JOB_ID_ARGS(id));
    fields = ad_begin(fetch->connection.store);
    ad_set_string(fields, ATTR_JOB, text);
    free(text);
    fetch->job = job;
    return client_call(fetch->connection.client, VERB_JOB_FETCH,
                       (struct payload){ .fields = fields }, take_piece, fetch, err);
}

/* The queue is asked first, so that a job that ends meanwhile is in one answer or both. */
static int fetch_operand(struct fetch *fetch, const char *operand, struct allot_err *err)
{
    bool is_unfinished;

    advec_free(&fetch->jobs);
    fetch->files_written = 0;
    if (list_jobs(fetch, VERB_JOB_QUERY, operand, err) < 0)
        return -1;
    is_unfinished = fetch->jobs.count > 0;
    if (list_jobs(fetch, VERB_JOB_HISTORY, operand, err) < 0)
        return -1;
    if (fetch->jobs.count == 0)
        return err_set(err, "there is no job %s in the queue or the history", operand);
    vec_foreach (job, &fetch->jobs) {
        if (fetch_job(fetch, *job, err) < 0)
            return -1;
    }
    if (is_unfinished && fetch->files_written == 0)
        return err_set(err, "%s has not ended, and has no output yet", operand);
    if (is_unfinished)
        command_warn("%s has not ended: there may be more later", operand);
    else if (fetch->files_written == 0)
        command_warn("nothing is kept for %s: it had no output, or that was delivered or has "
                     "expired",
                     operand);
    return 0;
}

int command_fetch(int argc, char **argv)
{
    static const struct option_spec *const shared[] = { connect_options, NULL };
    struct options options = { .argc = argc,
                               .argv = argv,
                               .synopsis = "allot fetch [OPTION]... JOB|CLUSTER...",
                               .own = own_options,
                               .shared = shared };
    VEC(const char *) operands = { 0 };
    struct fetch fetch = { 0 };
    int status = EXIT_SUCCESS;
    struct allot_err err;

    for (int id; (id = options_next(&options)) != OPTION_END;) {
        if (id == OPTION_OPERAND && !operand_is_job(&options))
            options_fail(&options, "\"%s\" is not CLUSTER or CLUSTER.PROC", options.value);
        else if (id == OPTION_OPERAND)
            vec_push(&operands, options.value);
        else if (id == OPTION_DIR)
            fetch.folder = options.value;
        else
            connection_option(&fetch.connection, id, &options);
    }
    if (operands.count == 0)
        options_fail(&options, "name a job or a cluster");
    if (connection_open(&fetch.connection, &err) < 0 ||
        (fetch.folder != NULL && dir_make(fetch.folder, FOLDER_MODE, &err) < 0)) {
        status = command_fail(&err);
    } else {
        vec_foreach (operand, &operands) {
            if (fetch_operand(&fetch, *operand, &err) < 0)
                status = command_fail(&err);
        }
    }
    advec_free(&fetch.jobs);
    vec_free(&operands);
    connection_close(&fetch.connection);
    return status;
}
