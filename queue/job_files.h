/*
 * job_files.h - which files a job's ad names, and where its output belongs. The daemon and
 * the commands share this, so that delivered and fetched output end up alike.
 */
#ifndef ALLOT_QUEUE_JOB_FILES_H
#define ALLOT_QUEUE_JOB_FILES_H

#include "classad/ad.h"
#include "pool/job_id.h"
#include "pool/transfer.h"

/* The values are stored. */
enum file_kind {
    FILE_PLAIN,
    FILE_FOLDER,
    FILE_STDOUT,
    FILE_STDERR,
    FILE_LOG,
    FILE_KIND_COUNT,
};

/* All borrowed. */
struct file_piece {
    enum file_kind kind;
    const char *name; /* "" for the streams and the log */
    unsigned mode;
    int64_t offset;
    struct span bytes;
};

/* From a message's Kind, Name, Mode and Offset. */
int file_piece_read(const struct ad *fields, struct span body, struct file_piece *piece,
                    struct allot_err *err);
struct ad_builder *file_piece_fields(struct ad_store *store, const struct file_piece *piece);

/* Relative, and with no part that is empty, "." or "..". */
bool file_name_is_safe(const char *name);

struct job_input {
    char *path; /* absolute, on the submitter's machine */
    char *name; /* in the job's scratch folder; "" for a folder of which only the content goes */
    bool is_executable;
    bool is_stdin;
};

typedef VEC(struct job_input) job_inputvec;

/* Cmd, In and TransferInput, as far as they travel with the job. */
job_inputvec job_inputs(const struct ad *job);
void job_inputs_free(job_inputvec *inputs);

/* The absolute path in the attribute, from Iwd. NULL if there is none, or /dev/null. Free it. */
char *job_path(const struct ad *job, const char *attribute);
/*
 * Where a piece of output belongs, or NULL if nowhere; the caller frees it. With a `folder`, it is
 * in that folder whatever the ad says.
 */
char *job_output_path(const struct ad *job, const struct file_piece *piece, const char *folder);

#endif
