#include "node/linux/sysfile.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"

enum {
    SYSFILE_BYTES_MAX = 16 << 20
};

bool sysfile_read(struct buf *content, const char *path_format, ...)
{
    struct buf path = { 0 };
    va_list args;
    bool was_read;

    va_start(args, path_format);
    buf_vprintf(&path, path_format, args);
    va_end(args);
    buf_truncate(content, 0);
    was_read = file_read(buf_text(&path), SYSFILE_BYTES_MAX, content, NULL) == 0;
    if (!was_read)
        buf_truncate(content, 0);
    buf_free(&path);
    return was_read;
}

int sysfile_write(const char *dir, const char *name, const char *text, struct allot_err *err)
{
    char *path = path_join(dir, name);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    int rc = 0;

    if (fd < 0 || fd_write_all(fd, text, span_of(text).len) < 0)
        rc = err_sys(err, "cannot write %s", path);
    if (fd >= 0)
        close(fd);
    free(path);
    return rc;
}

double sysfile_number(const struct buf *content, const char *key)
{
    struct span line;
    struct span word;

    for (struct span rest = span_of(buf_text(content)); span_next_line(&rest, &line);) {
        if (span_next_word(&line, " \t", &word) && span_equals(word, key))
            return strtod(line.data, NULL);
    }
    return 0;
}
