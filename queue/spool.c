#include "queue/spool.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/stat.h>

#include "queue/internal.h"

#define FILE_COLUMNS                                                                               \
    "SELECT id, kind, name, mode, size,"                                                           \
    " require_intact(checksum, id, cluster, proc, name, kind, mode, size)"                         \
    " FROM file WHERE cluster = ?1 AND proc = ?2"

enum {
    RESENDS_MAX = 8 /* of as much as the limit allows, since a pack only grows */
};

struct pack *upload_pack(struct upload *upload)
{
    if (upload->pack == NULL)
        upload->pack = pack_begin(upload->packs);
    return upload->pack;
}

static int count_piece(struct upload *upload, struct job_id owner, const struct file_piece *piece,
                       struct allot_err *err)
{
    char *key = xasprintf("%d %d %s", owner.cluster, piece->kind, piece->name);
    struct map_entry *entry = map_entry(&upload->sizes, key);
    int64_t end = piece->offset + (int64_t)piece->bytes.len;
    int64_t *size;

    free(key);
    if (entry->value == NULL)
        entry->value = xcalloc(1, sizeof(*size));
    size = entry->value;
    if (end > *size) {
        upload->bytes += end - *size;
        *size = end;
    }
    if (map_count(&upload->sizes) > upload->files_max)
        return err_set(err, "there are more than %zu files", upload->files_max);
    if (upload->bytes > upload->bytes_max)
        return err_set(err, "the files come to more than %" PRId64 " MB (%s)",
                       upload->bytes_max >> 20, upload->knob);
    if (pack_size(upload_pack(upload)) / RESENDS_MAX > upload->bytes_max)
        return err_set(err, "the files have been sent again too often");
    return 0;
}

int upload_add(struct upload *upload, struct batch *batch, struct job_id owner,
               const struct file_piece *piece, struct allot_err *err)
{
    const int64_t offset_max = INT64_C(1) << 42;
    struct pack_extent extent;
    int64_t end;

    if (strlen(piece->name) >= PATH_MAX)
        return err_set(err, "a file's name is longer than %d bytes", PATH_MAX - 1);
    if (piece->offset < 0 || piece->offset > offset_max || piece->offset % FILE_CHUNK_BYTES != 0 ||
        piece->bytes.len > FILE_CHUNK_BYTES)
        return err_set(err, "a piece of a file has a bad offset or size");
    if (count_piece(upload, owner, piece, err) < 0)
        return -1;
    end = piece->offset + (int64_t)piece->bytes.len;
    batch_add(batch,
              "INSERT INTO file VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, NULL)"
              " ON CONFLICT (cluster, proc, name, kind) DO UPDATE SET size = ?6",
              SQL_ARGS(SQL_JOB_ID(owner), sql_text(piece->name), sql_int(piece->kind),
                       sql_int(piece->mode & ACCESSPERMS), sql_int(end)));
    if (piece->bytes.len == 0)
        return 0;
    extent = pack_add(upload->pack, piece->bytes);
    batch_add(
        batch,
        "REPLACE INTO piece SELECT id, ?5, ?6, ?7, ?8, ?9, row_checksum(id, ?5, ?6, ?7, ?8, ?9)"
        " FROM file WHERE cluster = ?1 AND proc = ?2 AND name = ?3 AND kind = ?4",
        SQL_ARGS(SQL_JOB_ID(owner), sql_text(piece->name), sql_int(piece->kind),
                 sql_int(piece->offset), SQL_EXTENT(extent)));
    return 0;
}

void upload_free(struct upload *upload)
{
    map_free(&upload->sizes, free);
    if (upload->pack != NULL)
        pack_release(upload->pack);
}

void spool_delete(struct batch *batch, struct job_id owner)
{
    batch_add(batch, "DELETE FROM file WHERE cluster = ? AND proc = ?",
              SQL_ARGS(SQL_JOB_ID(owner)));
}

void spool_files_free(spool_filevec *files)
{
    vec_foreach (file, files)
        free(file->name);
    vec_free(files);
}

static int take_file(void *context, struct row *row, struct allot_err *err)
{
    spool_filevec *files = context;
    int64_t kind = row_int(row, 1);

    if (kind < 0 || kind >= FILE_KIND_COUNT)
        return err_set(err, "the spool holds a file of an unknown kind");
    vec_push(files, (struct spool_file){
                        .id = row_int(row, 0),
                        .kind = (enum file_kind)kind,
                        .name = xstrdup(row_text(row, 2)),
                        .mode = (unsigned)row_int(row, 3),
                        .size = row_int(row, 4),
                    });
    return 0;
}

int spool_list_output(struct store *reader, struct job_id job, spool_filevec *files,
                      struct allot_err *err)
{
    return store_query(reader, FILE_COLUMNS " ORDER BY name, kind", SQL_ARGS(SQL_JOB_ID(job)),
                       take_file, files, err);
}

/* Appends the file or folder that `input` names, and all that is in it. */
static int find_input(struct store *reader, struct job_id cluster, const struct job_input *input,
                      spool_filevec *found, struct allot_err *err)
{
    const struct sql_arg *args = SQL_ARGS(SQL_JOB_ID(cluster), sql_text(input->path));

    if (store_query(reader, FILE_COLUMNS " AND name = ?3", args, take_file, found, err) < 0)
        return SPOOL_UNREADABLE;
    if (found->count == 0)
        return err_set(err, "%s was not sent when the job was submitted", input->path);
    if (found->items[0].kind != FILE_FOLDER)
        return 0;
    /* '0' is the character after '/'. */
    if (store_query(reader, FILE_COLUMNS " AND name > ?3 || '/' AND name < ?3 || '0' ORDER BY name",
                    args, take_file, found, err) < 0)
        return SPOOL_UNREADABLE;
    return 0;
}

/* Of two files with one name in scratch, the first is taken. */
static int add_renamed(spool_filevec *files, struct map *taken, const struct job_input *input,
                       const struct spool_file *found, struct allot_err *err)
{
    const char *rest = found->name + strlen(input->path);
    struct spool_file file = *found;

    if (input->name[0] == '\0' && rest[0] == '\0')
        return 0;
    file.name = input->name[0] != '\0' ? xasprintf("%s%s", input->name, rest) : xstrdup(rest + 1);
    if (map_has(taken, file.name)) {
        free(file.name);
        return 0;
    }
    if (input->is_executable)
        file.mode |= S_IRWXU;
    map_put(taken, file.name, NULL);
    vec_push(files, file);
    if (!file_name_is_safe(file.name))
        return err_set(err, "%s cannot be a name in the job's folder", file.name);
    return 0;
}

int spool_list_input(struct store *reader, struct job_id job, const struct ad *ad,
                     spool_filevec *files, struct allot_err *err)
{
    struct job_id cluster = { job.cluster, ALL_PROCS };
    job_inputvec inputs = job_inputs(ad);
    struct map taken = { 0 };
    int rc = 0;

    for (size_t i = 0; rc == 0 && i < inputs.count; i++) {
        spool_filevec found = { 0 };

        rc = find_input(reader, cluster, &inputs.items[i], &found, err);
        for (size_t k = 0; rc == 0 && k < found.count; k++)
            rc = add_renamed(files, &taken, &inputs.items[i], &found.items[k], err);
        spool_files_free(&found);
    }
    map_free(&taken, NULL);
    job_inputs_free(&inputs);
    return rc;
}

struct piece_read {
    const struct packs *packs;
    int64_t offset;
    struct buf *out;
    bool found;
};

static int take_piece(void *context, struct row *row, struct allot_err *err)
{
    struct piece_read *wanted = context;
    struct pack_extent extent = { row_text(row, 1), row_int(row, 2), row_int(row, 3),
                                  row_int(row, 4) };
    bool is_past_end = wanted->offset >= row_int(row, 0);

    wanted->found = is_past_end || (extent.length > 0 && extent.length <= FILE_CHUNK_BYTES);
    return wanted->found && !is_past_end ? packs_read(wanted->packs, &extent, wanted->out, err) : 0;
}

int spool_read(const struct packs *packs, struct store *reader, struct job_id owner, int64_t file,
               int64_t offset, struct buf *out, struct allot_err *err)
{
    struct piece_read wanted = { .packs = packs, .offset = offset, .out = out };

    if (store_query(reader,
                    "SELECT size, pack, position, length, digest,"
                    " require_intact(piece.checksum, file, start, pack, position, length, digest)"
                    " FROM file LEFT JOIN piece ON file = id AND start = ?4"
                    " WHERE cluster = ?1 AND proc = ?2 AND id = ?3",
                    SQL_ARGS(SQL_JOB_ID(owner), sql_int(file), sql_int(offset)), take_piece,
                    &wanted, err) < 0)
        return -1;
    if (!wanted.found)
        return err_set(err, "the spool has nothing at offset %" PRId64 " of file %" PRId64, offset,
                       file);
    return 0;
}

static int take_name(void *names, struct row *row, struct allot_err *err)
{
    (void)err;
    vec_push((strvec *)names, xstrdup(row_text(row, 0)));
    return 0;
}

int spool_list_packs(struct store *reader, strvec *names, struct allot_err *err)
{
    return store_query(reader, "SELECT DISTINCT pack FROM piece", NULL, take_name, names, err);
}

bool spool_may_use_pack(struct store *reader, const char *name)
{
    int64_t is_used = 1;

    store_query_int(reader, "SELECT EXISTS (SELECT 1 FROM piece WHERE pack = ?)",
                    SQL_ARGS(sql_text(name)), &is_used, NULL);
    return is_used != 0;
}
