/* err.h - error text in a struct that the caller supplies. A NULL struct is always allowed. */
#ifndef ALLOT_BASE_ERR_H
#define ALLOT_BASE_ERR_H

#include "base/alloc.h"

struct allot_err {
    char text[768];
};

/* All three return -1, so that a failure is one statement: `return err_set(err, ...);`. */
int err_set(struct allot_err *err, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds ": " and the text of errno. */
int err_sys(struct allot_err *err, const char *format, ...) PRINTF_LIKE(2, 3);
/* Puts the place, such as a file and line, and ": " before the cause that `err` holds. */
int err_prefix(struct allot_err *err, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
