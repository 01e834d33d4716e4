#include "base/log.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"

enum {
    MESSAGE_MAX = 4096
};

static const char *const level_names[] = { "error", "warning", "info", "debug" };

static _Atomic enum log_level most_detail = LEVEL_INFO;
static pthread_mutex_t output_lock = PTHREAD_MUTEX_INITIALIZER;
static int output = STDERR_FILENO;

void log_set_level(enum log_level level)
{
    most_detail = level;
}

bool log_wants(enum log_level level)
{
    return level <= most_detail;
}

int log_open(const char *path, struct allot_err *err)
{
    int fd = STDERR_FILENO;

    if (path != NULL) {
        fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0640);
        if (fd < 0)
            return err_sys(err, "cannot open the log %s", path);
    }
    pthread_mutex_lock(&output_lock);
    if (output != STDERR_FILENO)
        close(output);
    output = fd;
    pthread_mutex_unlock(&output_lock);
    return 0;
}

int log_rotate(const char *path, int64_t bytes_max, struct allot_err *err)
{
    struct stat status;
    char *old;
    int rc;

    if (stat(path, &status) < 0 || status.st_size <= bytes_max)
        return 0;
    old = xasprintf("%s.old", path);
    rc = rename(path, old) == 0 ? log_open(path, err) : err_sys(err, "cannot rotate %s", path);
    free(old);
    return rc;
}

void log_line(enum log_level level, const char *format, ...)
{
    char message[MESSAGE_MAX], stamp[sizeof("2026-01-01T00:00:00Z")] = "";
    struct buf line = { 0 };
    time_t now = time(NULL);
    struct tm utc;
    va_list args;

    if (!log_wants(level))
        return;
    va_start(args, format);
    vsnprintf(message, sizeof(message), format, args);
    va_end(args);

    strftime(stamp, sizeof(stamp), "%FT%TZ", gmtime_r(&now, &utc));
    buf_printf(&line, "%s %s: ", stamp, level_names[level]);
    for (const char *c = message; *c != '\0'; c++) {
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            buf_printf(&line, "\\x%02x", (unsigned)*c);
        else
            buf_putc(&line, *c);
    }
    buf_putc(&line, '\n');

    pthread_mutex_lock(&output_lock);
    fd_write_all(output, line.data, line.len); /* a log that fails has nowhere to say so */
    pthread_mutex_unlock(&output_lock);
    buf_free(&line);
}
