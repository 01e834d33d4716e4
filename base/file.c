#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_CHUNK = 64 * 1024,
    OPEN_DIRS_MAX = 32,
};

static int read_to_end(int fd, const char *path, size_t limit, struct buf *out,
                       struct allot_err *err)
{
    size_t start = out->len;

    for (;;) {
        ssize_t got = read(fd, buf_reserve(out, READ_CHUNK), READ_CHUNK);

        if (got == 0)
            return 0;
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return err_sys(err, "cannot read %s", path);
        buf_commit(out, (size_t)got);
        if (out->len - start > limit)
            return err_set(err, "%s: larger than the limit of %zu bytes", path, limit);
    }
}

int file_read(const char *path, size_t limit, struct buf *out, struct allot_err *err)
{
    int fd, rc;

    if (strcmp(path, "-") == 0)
        return read_to_end(STDIN_FILENO, "standard input", limit, out, err);
    fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return err_sys(err, "cannot open %s", path);
    rc = read_to_end(fd, path, limit, out, err);
    close(fd);
    return rc;
}

int file_read_text(const char *path, size_t limit, struct buf *out, struct allot_err *err)
{
    size_t start = out->len, line = 1;
    struct span text;
    const char *nul;

    if (file_read(path, limit, out, err) < 0)
        return -1;
    text_mend_line_ends(out->data + start, out->len - start);
    text = span_without_bom((struct span){ out->data + start, out->len - start });
    nul = memchr(text.data, '\0', text.len);
    if (nul != NULL) {
        for (const char *c = text.data; c < nul; c++)
            line += *c == '\n';
        return err_set(err, "%s:%zu: a NUL byte; save the file as UTF-8 text", path, line);
    }
    memmove(out->data + start, text.data, text.len);
    buf_truncate(out, start + text.len);
    return 0;
}

int fd_write_all(int fd, const void *bytes, size_t len)
{
    for (size_t done = 0; done < len;) {
        ssize_t wrote = write(fd, (const char *)bytes + done, len - done);

        if (wrote < 0 && errno != EINTR)
            return -1;
        if (wrote > 0)
            done += (size_t)wrote;
    }
    return 0;
}

/* Closes `fd`. */
static int fill(int fd, const char *path, struct span content, mode_t mode, struct allot_err *err)
{
    int rc = 0;

    if (fchmod(fd, mode) < 0 || fd_write_all(fd, content.data, content.len) < 0 || fsync(fd) < 0)
        rc = err_sys(err, "cannot write %s", path);
    close(fd);
    return rc;
}

int file_create(const char *path, struct span content, mode_t mode, struct allot_err *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);

    if (fd < 0)
        return err_sys(err, "cannot create %s", path);
    if (fill(fd, path, content, mode, err) < 0) {
        unlink(path);
        return -1;
    }
    return 0;
}

int file_replace(const char *path, struct span content, mode_t mode, struct allot_err *err)
{
    char *draft = xasprintf("%s.XXXXXX", path);
    int fd = mkostemp(draft, O_CLOEXEC);
    int rc = fd < 0 ? err_sys(err, "cannot write %s", path) : fill(fd, path, content, mode, err);
    struct stat old;

    /* What root replaces must stay readable for the service that owns it. */
    if (rc == 0 && geteuid() == 0 && lstat(path, &old) == 0 &&
        lchown(draft, old.st_uid, old.st_gid) < 0)
        rc = err_sys(err, "cannot keep the owner of %s", path);
    if (rc == 0 && rename(draft, path) < 0)
        rc = err_sys(err, "cannot replace %s", path);
    if (rc < 0 && fd >= 0)
        unlink(draft);
    free(draft);
    return rc;
}

int dir_make(const char *path, mode_t mode, struct allot_err *err)
{
    char *parent;
    int rc;

    if (mkdir(path, mode) == 0 || errno == EEXIST)
        return 0;
    if (errno != ENOENT || path[0] == '\0')
        return err_sys(err, "cannot create %s", path);
    parent = path_dir(path);
    rc = strcmp(parent, path) == 0 ? 0 : dir_make(parent, 0755, err);
    free(parent);
    if (rc == 0 && mkdir(path, mode) < 0 && errno != EEXIST)
        return err_sys(err, "cannot create %s", path);
    return rc;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

int dir_remove(const char *path, struct allot_err *err)
{
    if (nftw(path, remove_entry, OPEN_DIRS_MAX, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) < 0 &&
        errno != ENOENT)
        return err_sys(err, "cannot remove %s", path);
    return 0;
}

int dir_sync(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int rc = fd < 0 ? -1 : fsync(fd);

    if (fd >= 0)
        close(fd);
    return rc;
}

int dir_list(const char *path, const char *suffix, strvec *names, struct allot_err *err)
{
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);

    if (count < 0)
        return err_sys(err, "cannot list %s", path);
    for (int i = 0; i < count; i++) {
        if (text_ends(entries[i]->d_name, suffix))
            vec_push(names, xstrdup(entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    return 0;
}

bool paths_are_one_file(const char *a, const char *b)
{
    struct stat of_a, of_b;

    return stat(a, &of_a) == 0 && stat(b, &of_b) == 0 && of_a.st_dev == of_b.st_dev &&
           of_a.st_ino == of_b.st_ino;
}

char *path_join(const char *dir, const char *path)
{
    if (path[0] == '/')
        return xstrdup(path);
    return xasprintf("%s%s%s", dir, text_ends(dir, "/") ? "" : "/", path);
}

char *path_dir(const char *path)
{
    char *scratch = xstrdup(path);
    char *dir = xstrdup(dirname(scratch));

    free(scratch);
    return dir;
}
