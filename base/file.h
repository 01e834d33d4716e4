/* file.h - whole files and their paths. Every error names the path. */
#ifndef ALLOT_BASE_FILE_H
#define ALLOT_BASE_FILE_H

#include <sys/types.h>

#include "base/buf.h"
#include "base/err.h"
#include "base/text.h"

/* Appends the file's bytes to `out`. "-" is standard input. More than `limit` bytes is an error. */
int file_read(const char *path, size_t limit, struct buf *out, struct allot_err *err);
/* The same for what people write: drops a byte order mark, and refuses a NUL byte. */
int file_read_text(const char *path, size_t limit, struct buf *out, struct allot_err *err);

/* Writes and syncs a new file. Fails if `path` exists. */
int file_create(const char *path, struct span content, mode_t mode, struct allot_err *err);
/* After a crash, `path` holds either its old content or all of the new. */
int file_replace(const char *path, struct span content, mode_t mode, struct allot_err *err);
/* Returns 0, or -1 with errno set. */
int fd_write_all(int fd, const void *bytes, size_t len);

/* As `mkdir -p`. */
int dir_make(const char *path, mode_t mode, struct allot_err *err);
/* As `rm -rf`: follows no link, and a missing path is no error. */
int dir_remove(const char *path, struct allot_err *err);
/* Puts the names in it on disk. Returns 0, or -1 with errno set. */
int dir_sync(const char *path);
/* Appends the names in it that end in `suffix`, sorted. */
int dir_list(const char *path, const char *suffix, strvec *names, struct allot_err *err);

bool paths_are_one_file(const char *a, const char *b);
/* `path` itself if it is absolute, else under `dir`. The caller frees both results. */
char *path_join(const char *dir, const char *path);
char *path_dir(const char *path);

#endif
