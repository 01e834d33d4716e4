#include "cli/common/diagnostics.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static const char *running = "";

void command_set_name(const char *name)
{
    running = name;
}

int command_fail(const struct allot_err *err)
{
    fprintf(stderr, "allot %s: %s\n", running, err->text);
    return EXIT_FAILURE;
}

void command_warn(const char *format, ...)
{
    va_list args;

    fprintf(stderr, "allot %s: warning: ", running);
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
    fputc('\n', stderr);
}
