/*
 * log.h - the daemons' log: one line an event, on standard error or in a file. Thread-safe.
 * Control characters are escaped, so users' text cannot forge a line.
 */
#ifndef ALLOT_BASE_LOG_H
#define ALLOT_BASE_LOG_H

#include <stdbool.h>
#include <stdint.h>

#include "base/err.h"

enum log_level {
    LEVEL_ERROR,
    LEVEL_WARNING,
    LEVEL_INFO,
    LEVEL_DEBUG,
};

void log_set_level(enum log_level level);
bool log_wants(enum log_level level);

/* Appends to `path` from now on, or to standard error if it is NULL. Call again after rotation. */
int log_open(const char *path, struct allot_err *err);

/* If that file is longer, renames it to `path`.old and opens it anew. */
int log_rotate(const char *path, int64_t bytes_max, struct allot_err *err);

void log_line(enum log_level level, const char *format, ...) PRINTF_LIKE(2, 3);

#define log_error(...) log_line(LEVEL_ERROR, __VA_ARGS__)
#define log_warning(...) log_line(LEVEL_WARNING, __VA_ARGS__)
#define log_info(...) log_line(LEVEL_INFO, __VA_ARGS__)
#define log_debug(...) log_line(LEVEL_DEBUG, __VA_ARGS__)

#endif
