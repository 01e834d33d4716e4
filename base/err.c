#include "base/err.h"

#include <bsd/string.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

PRINTF_LIKE(3, 0)
static void compose(struct allot_err *err, const char *cause, const char *format, va_list args)
{
    struct allot_err next; /* the arguments may point into `err` */

    if (err == NULL)
        return;
    vsnprintf(next.text, sizeof(next.text), format, args);
    if (cause != NULL) {
        strlcat(next.text, ": ", sizeof(next.text));
        strlcat(next.text, cause, sizeof(next.text));
    }
    strlcpy(err->text, next.text, sizeof(err->text));
}

int err_set(struct allot_err *err, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    compose(err, NULL, format, args);
    va_end(args);
    return -1;
}

int err_sys(struct allot_err *err, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    compose(err, strerror(errno), format, args);
    va_end(args);
    return -1;
}

int err_prefix(struct allot_err *err, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    compose(err, err != NULL ? err->text : NULL, format, args);
    va_end(args);
    return -1;
}
