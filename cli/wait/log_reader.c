#include "cli/wait/log_reader.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* As in "005 (012.003.000) 2026-...". */
static bool read_heading(const char *line, struct log_event *event)
{
    char *at;
    long number = strtol(line, &at, 10);

    if (!ascii_digit(line[0]) || !text_starts(at, " ("))
        return false;
    *event = (struct log_event){ .number = (enum event_number)number };
    event->job.cluster = (int32_t)strtol(at + strlen(" ("), &at, 10);
    if (*at != '.')
        return false;
    event->job.proc = (int32_t)strtol(at + 1, &at, 10);
    if (event->number == EVENT_ABORTED)
        event->result.kind = RESULT_REMOVED;
    return *at == '.';
}

static void read_result(const char *line, struct job_result *result)
{
    static const char EXITED[] = "\t(1) Normal termination (return value ";
    static const char SIGNALLED[] = "\t(0) Abnormal termination (signal ";

    if (text_starts(line, EXITED))
        result->number = strtol(line + strlen(EXITED), NULL, 10);
    if (text_starts(line, SIGNALLED))
        *result = (struct job_result){ RESULT_SIGNALLED,
                                       .number = strtol(line + strlen(SIGNALLED), NULL, 10) };
}

static int read_events(struct log_reader *reader, FILE *file, struct allot_err *err)
{
    size_t capacity = 0, number = reader->lines;
    struct log_event event = { 0 };
    bool is_in_event = false;
    char *line = NULL;
    int rc = 0;

    for (ssize_t len; rc == 0 && (len = getline(&line, &capacity, file)) > 0;) {
        struct span text = span_trim(span_without_bom((struct span){ line, (size_t)len }));

        number++;
        if (is_in_event && text_starts(line, "...")) {
            reader->receive(reader->context, &event);
            reader->offset = ftello(file);
            reader->lines = number;
            is_in_event = false;
        } else if (is_in_event && event.number == EVENT_TERMINATED) {
            read_result(line, &event.result);
        } else if (!is_in_event && text.len > 0 && line[len - 1] == '\n') {
            is_in_event = read_heading(text.data, &event);
            if (!is_in_event)
                rc = err_set(err, "%s:%zu: this is not the start of an event in a job's log",
                             reader->path, number);
        }
    }
    free(line);
    return ferror(file) ? err_sys(err, "cannot read %s", reader->path) : rc;
}

int log_reader_advance(struct log_reader *reader, struct allot_err *err)
{
    FILE *file = fopen(reader->path, "re");
    struct stat status;
    int rc;

    if (file == NULL)
        return errno == ENOENT ? 0 : err_sys(err, "cannot open %s", reader->path);
    if (fstat(fileno(file), &status) == 0 && status.st_size < reader->offset)
        rc = err_set(err, "%s has been cut short", reader->path);
    else if (fseeko(file, reader->offset, SEEK_SET) < 0)
        rc = err_sys(err, "cannot read %s", reader->path);
    else
        rc = read_events(reader, file, err);
    fclose(file);
    return rc;
}
