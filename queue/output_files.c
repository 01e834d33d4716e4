#include "queue/output_files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "queue/user_log.h"

enum {
    LOG_TAIL_BYTES = 4 << 20
};

/* A pipe or a device in a file's place could keep the caller waiting for ever. */
static int open_plain(const char *path, int flags, unsigned mode, struct allot_err *err)
{
    int fd = open(path, flags | O_CREAT | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, mode);
    struct stat status;

    if (fd < 0)
        return err_sys(err, "cannot write %s", path);
    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode)) {
        close(fd);
        return err_set(err, "cannot write %s: it is not a plain file", path);
    }
    return fd;
}

static int write_and_close(int fd, const char *path, struct span bytes, bool sync,
                           struct allot_err *err)
{
    int rc = 0;

    if (fd_write_all(fd, bytes.data, bytes.len) < 0 || (sync && fsync(fd) < 0))
        rc = err_sys(err, "cannot write %s", path);
    if (close(fd) < 0 && rc == 0)
        rc = err_sys(err, "cannot write %s", path);
    return rc;
}

int output_write(const char *path, const struct file_piece *piece, bool sync, struct allot_err *err)
{
    int fd;

    if (piece->kind == FILE_FOLDER) {
        if (mkdir(path, piece->mode | S_IRWXU) < 0 && errno != EEXIST)
            return err_sys(err, "cannot make %s", path);
        return 0;
    }
    fd = open_plain(path, O_WRONLY | (piece->offset == 0 ? O_TRUNC : 0),
                    piece->mode | S_IRUSR | S_IWUSR, err);
    if (fd < 0)
        return -1;
    lseek(fd, piece->offset, SEEK_SET);
    return write_and_close(fd, path, piece->bytes, sync, err);
}

static void read_tail(int fd, struct buf *tail)
{
    off_t size = lseek(fd, 0, SEEK_END);
    off_t len = size < LOG_TAIL_BYTES ? size : LOG_TAIL_BYTES;
    ssize_t got = len > 0 ? pread(fd, buf_reserve(tail, (size_t)len), (size_t)len, size - len) : 0;

    if (got > 0)
        buf_commit(tail, (size_t)got);
}

static void add_missing(struct buf *missing, struct span events, const struct buf *tail)
{
    while (events.len > 0) {
        const char *end = memmem(events.data, events.len, EVENT_END, strlen(EVENT_END));
        size_t len = end != NULL ? (size_t)(end - events.data) + strlen(EVENT_END) : events.len;

        if (memmem(buf_text(tail), tail->len, events.data, len) == NULL)
            buf_add(missing, events.data, len);
        events = span_after(events, len);
    }
}

int output_append_events(const char *path, struct span events, bool may_repeat,
                         struct allot_err *err)
{
    int fd = open_plain(path, O_RDWR | O_APPEND, DEFFILEMODE, err);
    struct buf missing = { 0 };
    struct buf tail = { 0 };
    int rc;

    if (fd < 0)
        return -1;
    if (may_repeat)
        read_tail(fd, &tail);
    add_missing(&missing, events, &tail);
    rc = write_and_close(fd, path, (struct span){ buf_text(&missing), missing.len }, true, err);
    buf_free(&missing);
    buf_free(&tail);
    return rc;
}
