/* log_reader.h - follows a job's Log as it grows, and tells of its whole events. */
#ifndef ALLOT_CLI_WAIT_LOG_READER_H
#define ALLOT_CLI_WAIT_LOG_READER_H

#include <sys/types.h>

#include "cli/jobs/job_result.h"
#include "queue/user_log.h"

struct log_event {
    enum event_number number;
    struct job_id job;
    struct job_result result; /* of EVENT_TERMINATED and EVENT_ABORTED */
};

/* Set the first three members, and zero the rest. */
struct log_reader {
    const char *path;
    void (*receive)(void *context, const struct log_event *event);
    void *context;
    off_t offset; /* where the next event begins */
    size_t lines; /* before that */
};

/* Reads what has been added since the last call. A file that is not there yet has no events. */
int log_reader_advance(struct log_reader *reader, struct allot_err *err);

#endif
