#include "cli/jobs/upload.h"

#include <fts.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/map.h"
#include "pool/attr_names.h"
#include "proto/job_verbs.h"
#include "queue/job_files.h"

enum {
    JOBS_A_MESSAGE = 1000 /* so that allotd serves others in between */
};

struct uploader {
    struct manager_connection *connection;
    int64_t cluster_id;
    struct map sent; /* the paths that jobs name */
    char *chunk;
};

static int send_piece(const struct uploader *uploader, const struct file_piece *piece,
                      struct allot_err *err)
{
    struct ad_builder *fields = file_piece_fields(uploader->connection->store, piece);

    ad_set_int(fields, ATTR_CLUSTER, uploader->cluster_id);
    return client_call(uploader->connection->client, VERB_SUBMIT_FILE,
                       (struct payload){ fields, piece->bytes }, NULL, NULL, err);
}

static int send_file(const struct uploader *uploader, struct file_piece piece,
                     struct allot_err *err)
{
    FILE *file = fopen(piece.name, "re");
    int rc;

    if (file == NULL)
        return err_sys(err, "cannot read %s", piece.name);
    do {
        piece.bytes =
            (struct span){ uploader->chunk, fread(uploader->chunk, 1, FILE_CHUNK_BYTES, file) };
        rc = ferror(file) ? err_sys(err, "cannot read %s", piece.name)
                          : send_piece(uploader, &piece, err);
        piece.offset += FILE_CHUNK_BYTES;
    } while (rc == 0 && !feof(file));
    fclose(file);
    return rc;
}

static int send_entry(const struct uploader *uploader, const FTSENT *entry, struct allot_err *err)
{
    struct file_piece piece = { .name = entry->fts_path, .bytes = NO_BODY };

    switch (entry->fts_info) {
    case FTS_D:
    case FTS_F:
        piece.kind = entry->fts_info == FTS_D ? FILE_FOLDER : FILE_PLAIN;
        piece.mode = entry->fts_statp->st_mode & ACCESSPERMS;
        return piece.kind == FILE_FOLDER ? send_piece(uploader, &piece, err)
                                         : send_file(uploader, piece, err);
    case FTS_DP:
        return 0;
    case FTS_DNR:
    case FTS_ERR:
    case FTS_NS:
        return err_set(err, "cannot read %s: %s", entry->fts_path, strerror(entry->fts_errno));
    default:
        return err_set(err, "cannot send %s: it is no plain file or folder, or a link to itself",
                       entry->fts_path);
    }
}

static int send_input(const struct uploader *uploader, const struct job_input *input,
                      struct allot_err *err)
{
    FTS *tree = fts_open((char *[]){ input->path, NULL }, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    const FTSENT *entry;
    size_t count = 0;
    int rc = 0;

    if (tree == NULL)
        return err_sys(err, "cannot read %s", input->path);
    while (rc == 0 && (entry = fts_read(tree)) != NULL) {
        if (entry->fts_info == FTS_D && (input->is_executable || input->is_stdin))
            rc = err_set(err, "%s is a folder", input->path);
        else if (entry->fts_info != FTS_DP && ++count > JOB_FILES_MAX)
            rc = err_set(err, "%s holds more than %d files", input->path, JOB_FILES_MAX);
        else
            rc = send_entry(uploader, entry, err);
    }
    fts_close(tree);
    return rc;
}

static int send_inputs(struct uploader *uploader, const struct ad *job, struct allot_err *err)
{
    job_inputvec inputs = job_inputs(job);
    int rc = 0;

    vec_foreach (input, &inputs) {
        if (rc == 0 && !map_has(&uploader->sent, input->path)) {
            map_put(&uploader->sent, input->path, NULL);
            rc = send_input(uploader, input, err);
        }
    }
    job_inputs_free(&inputs);
    return rc;
}

static void add_cluster_ad(struct buf *body, struct cluster_jobs cluster)
{
    struct ad_builder *builder = ad_begin_copy(ad_parent(cluster.jobs[0]));
    const struct ad *ad;

    ad_set_int(builder, ATTR_TOTAL_SUBMIT_PROCS, (int64_t)cluster.count);
    ad = ad_finish(builder);
    body_add_ad(body, ad, NULL);
    ad_release(ad);
}

static int send_ads(struct manager_connection *connection, struct cluster_jobs cluster,
                    struct allot_err *err)
{
    struct buf body = { 0 };
    int rc = 0;

    add_cluster_ad(&body, cluster);
    for (size_t count = 1; rc == 0 && count <= cluster.count; count++) {
        body_add_ad(&body, cluster.jobs[count - 1], &(struct ad_selection){ .own_only = true });
        if (count < cluster.count && count % JOBS_A_MESSAGE != 0 && body.len < MESSAGE_PART_BYTES)
            continue;
        rc = client_call(connection->client, VERB_SUBMIT_JOBS,
                         (struct payload){ .body = body_of(&body) }, NULL, NULL, err);
        buf_truncate(&body, 0);
    }
    buf_free(&body);
    return rc;
}

int upload_cluster(struct manager_connection *connection, struct cluster_jobs cluster,
                   struct allot_err *err)
{
    struct uploader uploader = { .connection = connection,
                                 .cluster_id = ad_int(cluster.jobs[0], ATTR_CLUSTER_ID, 0),
                                 .chunk = xmalloc(FILE_CHUNK_BYTES) };
    int rc = send_ads(connection, cluster, err);

    for (size_t i = 0; rc == 0 && i < cluster.count; i++)
        rc = send_inputs(&uploader, cluster.jobs[i], err);
    map_free(&uploader.sent, NULL);
    free(uploader.chunk);
    return rc;
}
