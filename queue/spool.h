/*
 * spool.h - the files that travel with jobs, as rows of the queue and bytes in packs.
 *
 * A cluster's input is filed under the job id CLUSTER.ALL_PROCS, by its path on the submitter's
 * machine. That path is only a name: the daemon never opens it. Output is filed under its job.
 */
#ifndef ALLOT_QUEUE_SPOOL_H
#define ALLOT_QUEUE_SPOOL_H

#include "base/buf.h"
#include "base/map.h"
#include "queue/job_files.h"
#include "queue/packs.h"

/* The files of one sender, within limits. Set the first four members, and zero the rest. */
struct upload {
    struct packs *packs;
    int64_t bytes_max;
    size_t files_max;
    const char *knob; /* that sets `bytes_max`, for the error */
    int64_t bytes;
    struct map sizes;  /* a file's key to an int64_t */
    struct pack *pack; /* NULL until upload_pack() */
};

/*
 * Checks the piece, and adds its bytes to the pack and its rows to the batch. Flush the one before
 * committing the other. A piece that comes again replaces the earlier one.
 */
int upload_add(struct upload *upload, struct batch *batch, struct job_id owner,
               const struct file_piece *piece, struct allot_err *err);
struct pack *upload_pack(struct upload *upload);
void upload_free(struct upload *upload);

void spool_delete(struct batch *batch, struct job_id owner);

struct spool_file {
    int64_t id;
    enum file_kind kind;
    char *name;
    unsigned mode;
    int64_t size;
};

typedef VEC(struct spool_file) spool_filevec;
void spool_files_free(spool_filevec *files);

enum {
    SPOOL_UNREADABLE = -2
};

/*
 * Both append, a folder before its content. Input is named as in the job's scratch folder. Listing
 * it gives -1 for a fault in the job, and SPOOL_UNREADABLE for one in the queue's file.
 */
int spool_list_output(struct store *reader, struct job_id job, spool_filevec *files,
                      struct allot_err *err);
int spool_list_input(struct store *reader, struct job_id job, const struct ad *ad,
                     spool_filevec *files, struct allot_err *err);

/* Appends the piece at this offset, which must be there unless the file ends before it. */
int spool_read(const struct packs *packs, struct store *reader, struct job_id owner, int64_t file,
               int64_t offset, struct buf *out, struct allot_err *err);

/* Appends the names of all packs that hold some file. */
int spool_list_packs(struct store *reader, strvec *names, struct allot_err *err);
/* True also if that cannot be told. */
bool spool_may_use_pack(struct store *reader, const char *name);

#endif
