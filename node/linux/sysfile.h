/* sysfile.h - the small files in /proc and /sys/fs/cgroup, which may vanish at any moment. */
#ifndef ALLOT_NODE_LINUX_SYSFILE_H
#define ALLOT_NODE_LINUX_SYSFILE_H

#include "base/buf.h"
#include "base/err.h"
#include "base/text.h"

/* Replaces what `content` holds. False, and empty, if the file cannot be read. */
bool sysfile_read(struct buf *content, const char *path_format, ...) PRINTF_LIKE(2, 3);
/* In one write, as the kernel wants. */
int sysfile_write(const char *dir, const char *name, const char *text, struct allot_err *err);
/* The number on the line that starts with `key` and white space, or 0. */
double sysfile_number(const struct buf *content, const char *key);

#endif
