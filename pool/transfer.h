/* transfer.h - what the queue, the nodes and the commands agree on about a job's files. */
#ifndef ALLOT_POOL_TRANSFER_H
#define ALLOT_POOL_TRANSFER_H

enum {
    FILE_CHUNK_BYTES = 1 << 20, /* every piece of a file but its last has this size */
    JOB_FILES_MAX = 10000,      /* in one job's input, and in its output */
};

#endif
