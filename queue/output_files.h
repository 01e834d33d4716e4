/* output_files.h - writing a job's output, with whatever rights the calling thread has. */
#ifndef ALLOT_QUEUE_OUTPUT_FILES_H
#define ALLOT_QUEUE_OUTPUT_FILES_H

#include "queue/job_files.h"

/* The piece at offset 0 makes or empties the file. With `sync`, it is on disk afterwards. */
int output_write(const char *path, const struct file_piece *piece, bool sync,
                 struct allot_err *err);
/* Appends whole events. With `may_repeat`, leaves out those that the end of the file has. */
int output_append_events(const char *path, struct span events, bool may_repeat,
                         struct allot_err *err);

#endif
