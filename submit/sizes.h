/* sizes.h - amounts of memory and disk, as people write them. */
#ifndef ALLOT_SUBMIT_SIZES_H
#define ALLOT_SUBMIT_SIZES_H

enum {
    KIB = 1 << 10,
    MIB = 1 << 20,
};

/* Reads a size such as 1.5 GB, rounded up to `unit` bytes. Returns where it ends, or NULL. */
const char *size_read(const char *text, int unit, double *count);

#endif
