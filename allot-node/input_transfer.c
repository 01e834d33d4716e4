/* input_transfer.c - a job's input files, from allotd's spool to its scratch folder. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "allot-node/run.h"
#include "base/clock.h"
#include "base/file.h"
#include "pool/attr_names.h"
#include "proto/job_verbs.h"

/* More than any file system rounds a time by. */
enum {
    INPUT_AGE_S = 10
};

static bool stays_inside(const char *name)
{
    struct span part;

    for (struct span rest = span_of(name); span_next_word(&rest, "/", &part);) {
        if (span_equals(part, ".."))
            return false;
    }
    return name[0] != '/' && name[0] != '\0';
}

static int take_ad(void *context, const struct ad *ad, struct allot_err *err)
{
    struct run *run = context;
    const char *name = ad_string(ad, ATTR_NAME);

    if (run->job == NULL)
        run->job = ad_keep(ad);
    else if (name != NULL && stays_inside(name))
        vec_push(&run->files, ad_keep(ad));
    else
        return err_set(err, "an input file's Name must be a path inside the scratch folder");
    return 0;
}

int input_accept(struct run *run, struct span body, struct allot_err *err)
{
    run->input_mtime = clock_epoch() - INPUT_AGE_S;
    if (body_read_ads(run->agent->store, body, take_ad, run, err) < 0)
        return -1;
    return run->job != NULL ? 0 : err_set(err, "the offer has no job ad");
}

static int write_piece(const struct run *run, const char *path, mode_t mode, struct span bytes)
{
    const struct timespec times[] = { { .tv_nsec = UTIME_OMIT }, { .tv_sec = run->input_mtime } };
    int fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, mode | S_IWUSR);
    int rc = -1;

    if (fd < 0)
        return -1;
    if (lseek(fd, run->offset, SEEK_SET) >= 0 && fd_write_all(fd, bytes.data, bytes.len) == 0)
        rc = futimens(fd, times);
    return close(fd) < 0 ? -1 : rc;
}

static int store(const struct run *run, const struct ad *file, struct span bytes)
{
    const char *name = ad_string(file, ATTR_NAME);
    char *path = xasprintf("%s/scratch/%s", run->dir, name);
    mode_t mode = ((mode_t)ad_int(file, ATTR_MODE, 0644) & ACCESSPERMS) | S_IRUSR;
    int rc;

    if (strcmp(name, ad_string(run->offer, ATTR_EXECUTABLE)) == 0)
        mode |= S_IXUSR;
    local_account_enter(&run->account, NULL);
    if (ad_bool(file, ATTR_IS_FOLDER, false))
        rc = mkdir(path, mode | S_IRWXU) < 0 && errno != EEXIST ? -1 : 0;
    else
        rc = write_piece(run, path, mode, bytes);
    local_account_leave(&run->account);
    free(path);
    return rc;
}

static int64_t size_of(const struct ad *file)
{
    return ad_bool(file, ATTR_IS_FOLDER, false) ? 0 : ad_int(file, ATTR_SIZE, 0);
}

/* Its files have names that no folder can hold, or are larger than the disk that it asked for. */
static bool is_jobs_fault(const struct run *run, int cause)
{
    double bytes = 0;

    if (cause != ENOSPC && cause != EDQUOT)
        return cause == ENAMETOOLONG || cause == EISDIR || cause == ENOTDIR;
    vec_foreach (file, &run->files)
        bytes += (double)size_of(*file);
    return bytes / 1024 > run->claim->amounts.of[RESOURCE_DISK];
}

void input_received(struct run *run, struct span bytes)
{
    const struct ad *file = run->files.items[run->file_at];
    bool is_cut_short = bytes.len == 0 && size_of(file) > 0;
    struct allot_err err;

    errno = ENODATA;
    if (is_cut_short || store(run, file, bytes) < 0) {
        int cause = errno;

        err_sys(&err, "cannot store the input file %s", ad_string(file, ATTR_NAME));
        if (is_jobs_fault(run, cause))
            run_end_held(run, HOLD_INPUT_FAILED, cause, err.text);
        else
            run_end_by_node_fault(run, err.text);
        return;
    }
    run->offset += (int64_t)bytes.len;
    if (run->offset >= size_of(file)) {
        run->file_at++;
        run->offset = 0;
    }
}

bool input_fetch(struct run *run)
{
    while (run->stage == RUN_FETCHING && run->file_at < run->files.count) {
        const struct ad *file = run->files.items[run->file_at];
        struct ad_builder *fields;

        if (size_of(file) == 0) {
            input_received(run, NO_BODY);
            continue;
        }
        if (run->agent->is_listed) {
            fields = run_fields(run);
            ad_set_int(fields, ATTR_FILE, ad_int(file, ATTR_FILE, 0));
            ad_set_int(fields, ATTR_OFFSET, run->offset);
            run_request(run, VERB_CLAIM_INPUT, (struct payload){ .fields = fields });
        }
        return false;
    }
    return run->stage == RUN_FETCHING;
}
