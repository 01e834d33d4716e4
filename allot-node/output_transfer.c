/*
 * output_transfer.c - finding a job's output, and sending it back. Files are read with the job's
 * rights.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "allot-node/run.h"
#include "base/clock.h"
#include "base/file.h"
#include "pool/attr_names.h"
#include "proto/job_verbs.h"

struct output_listing {
    const struct run *run;
    advec files;
    int64_t bytes;
    struct allot_err *err;
};

/* `path` is relative to the run's folder. */
static int add(struct output_listing *listing, const char *kind, const char *path, const char *name,
               const struct stat *info)
{
    int64_t limit = ad_int(listing->run->offer, ATTR_OUTPUT_BYTES_MAX, INT64_MAX);
    int64_t size = S_ISDIR(info->st_mode) ? 0 : info->st_size;
    struct ad_builder *ad;

    errno = EFBIG;
    if (size > limit - listing->bytes)
        return err_set(listing->err, "the job's output is over the limit of %" PRId64 " bytes",
                       limit);
    if (listing->files.count == JOB_FILES_MAX)
        return err_set(listing->err, "the job has more than %d output files", JOB_FILES_MAX);
    listing->bytes += size;
    ad = ad_begin(listing->run->agent->store);
    ad_set_string(ad, ATTR_KIND, kind);
    ad_set_string(ad, ATTR_PATH, path);
    ad_set_int(ad, ATTR_SIZE, size);
    if (name != NULL) {
        ad_set_string(ad, ATTR_NAME, name);
        ad_set_int(ad, ATTR_MODE, info->st_mode & ACCESSPERMS);
    }
    vec_push(&listing->files, ad_finish(ad));
    return 0;
}

static int look_at(const struct run *run, const char *path, bool follows_links, struct stat *info)
{
    char *whole = path_join(run->dir, path);
    int rc = follows_links ? stat(whole, info) : lstat(whole, info);

    free(whole);
    return rc;
}

/* Sorted, without . and .. */
static strvec names_in(const struct run *run, const char *path)
{
    char *whole = path_join(run->dir, path);
    struct dirent **entries = NULL;
    int count = scandir(whole, &entries, NULL, alphasort);
    strvec names = { 0 };

    for (int i = 0; i < count; i++) {
        if (strcmp(entries[i]->d_name, ".") != 0 && strcmp(entries[i]->d_name, "..") != 0)
            vec_push(&names, xstrdup(entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    free(whole);
    return names;
}

/* With no `name`, a folder's content goes to the top. Links to folders may loop, so they stay. */
static int add_tree(struct output_listing *listing, const char *path, const char *name,
                    bool was_asked_for)
{
    struct stat info;
    struct stat link_info;
    strvec children;
    int rc = 0;

    if (look_at(listing->run, path, true, &info) < 0)
        return was_asked_for ? err_sys(listing->err, "cannot find the output file %s",
                                       path + strlen("scratch/"))
                             : 0;
    if (S_ISREG(info.st_mode))
        return add(listing, "file", path, name, &info);
    if (look_at(listing->run, path, was_asked_for, &link_info) < 0 || !S_ISDIR(link_info.st_mode))
        return 0;
    if (name != NULL && add(listing, "folder", path, name, &info) < 0)
        return -1;
    children = names_in(listing->run, path);
    for (size_t i = 0; rc == 0 && i < children.count; i++) {
        char *child_path = path_join(path, children.items[i]);
        char *child_name =
            name != NULL ? path_join(name, children.items[i]) : xstrdup(children.items[i]);

        rc = add_tree(listing, child_path, child_name, false);
        free(child_path);
        free(child_name);
    }
    strvec_free(&children);
    return rc;
}

static int add_named(struct output_listing *listing, const char *list)
{
    struct span item;
    int rc = 0;

    for (struct span rest = span_of(list); rc == 0 && span_next_word(&rest, ",", &item);) {
        char *path = xasprintf("scratch/%.*s", SPAN_ARGS(span_trim(item)));
        const char *name = strrchr(path, '/') + 1;

        if (span_trim(item).len > 0)
            rc = add_tree(listing, path, *name != '\0' && strcmp(name, ".") != 0 ? name : NULL,
                          true);
        free(path);
    }
    return rc;
}

static int add_new_files(struct output_listing *listing)
{
    const struct run *run = listing->run;
    strvec names = names_in(run, "scratch");
    struct map inputs = { 0 };
    int rc = 0;

    vec_foreach (input, &run->files)
        map_entry(&inputs, ad_string(*input, ATTR_NAME));
    for (size_t i = 0; rc == 0 && i < names.count; i++) {
        char *path = path_join("scratch", names.items[i]);
        struct stat info;

        if (look_at(run, path, true, &info) == 0 && S_ISREG(info.st_mode) &&
            !(map_has(&inputs, names.items[i]) && info.st_mtime == run->input_mtime))
            rc = add(listing, "file", path, names.items[i], &info);
        free(path);
    }
    map_free(&inputs, NULL);
    strvec_free(&names);
    return rc;
}

static int add_stream(struct output_listing *listing, const char *stream, const char *flag)
{
    struct stat info;

    if (!ad_bool(listing->run->offer, flag, false))
        return 0;
    if (look_at(listing->run, stream, false, &info) < 0) {
        err_sys(listing->err, "cannot find the job's %s", stream);
        errno = EIO; /* it lay in the node's folder, and not in the job's */
        return -1;
    }
    return add(listing, stream, stream, NULL, &info);
}

int output_list(struct run *run, bool all, struct allot_err *err)
{
    struct output_listing listing = { .run = run, .err = err };
    const char *named = ad_string(run->job, ATTR_TRANSFER_OUTPUT);
    int rc;

    local_account_enter(&run->account, NULL);
    rc = add_stream(&listing, "stdout", ATTR_KEEP_STDOUT);
    if (rc == 0 && !ad_bool(run->offer, ATTR_MERGE_STDERR, false))
        rc = add_stream(&listing, "stderr", ATTR_KEEP_STDERR);
    if (rc == 0 && all)
        rc = named != NULL ? add_named(&listing, named) : add_new_files(&listing);
    local_account_leave(&run->account);
    advec_free(&run->files);
    run->files = listing.files;
    return rc;
}

static size_t piece_len(const struct run *run)
{
    return (size_t)MIN(ad_int(run->files.items[run->file_at], ATTR_SIZE, 0) - run->offset,
                       FILE_CHUNK_BYTES);
}

static int read_piece(const struct run *run, const struct ad *file, struct buf *piece)
{
    char *path = path_join(run->dir, ad_string(file, ATTR_PATH));
    size_t len = piece_len(run);
    struct stat info;
    int rc = -1;
    int fd;

    local_account_enter(&run->account, NULL);
    fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    local_account_leave(&run->account);
    free(path);
    if (fd < 0)
        return -1;
    errno = ENODATA; /* for a file that is no longer what was listed */
    if (fstat(fd, &info) == 0 && S_ISREG(info.st_mode) &&
        info.st_size >= ad_int(file, ATTR_SIZE, 0) &&
        pread(fd, buf_reserve(piece, len), len, run->offset) == (ssize_t)len) {
        buf_commit(piece, len);
        rc = 0;
    }
    close(fd);
    return rc;
}

static void send_piece(struct run *run)
{
    const struct ad *file = run->files.items[run->file_at];
    struct buf piece = { 0 };
    struct allot_err err;

    if (piece_len(run) > 0 && read_piece(run, file, &piece) < 0) {
        int cause = errno;

        err_sys(&err, "cannot read the output %s", ad_string(file, ATTR_PATH));
        run_lose_output(run, cause, err.text);
    } else {
        struct ad_builder *fields = run_fields(run);

        ad_set_all(fields, file);
        ad_unset(fields, ATTR_PATH);
        ad_set_int(fields, ATTR_OFFSET, run->offset);
        run_request(run, VERB_CLAIM_OUTPUT, (struct payload){ fields, body_of(&piece) });
    }
    buf_free(&piece);
}

void output_send(struct run *run)
{
    struct ad_builder *fields;
    struct buf body = { 0 };

    if (run->file_at < run->files.count)
        send_piece(run);
    if (run->is_awaiting)
        return;
    if (run->measurements != NULL)
        body_add_ad(&body, run->measurements, NULL);
    fields = ad_begin_copy(run->ending);
    ad_set_int(fields, ATTR_MY_CURRENT_TIME, clock_epoch());
    run_request(run, VERB_CLAIM_END, (struct payload){ fields, body_of(&body) });
    buf_free(&body);
}

void output_acknowledged(struct run *run)
{
    if (run->file_at == run->files.count) {
        run->is_forgotten = true;
        return;
    }
    run->offset += (int64_t)piece_len(run);
    if (piece_len(run) == 0) {
        run->file_at++;
        run->offset = 0;
    }
}
