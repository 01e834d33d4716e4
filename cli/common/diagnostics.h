/* diagnostics.h - errors and warnings, under the name of the subcommand that runs. */
#ifndef ALLOT_CLI_COMMON_DIAGNOSTICS_H
#define ALLOT_CLI_COMMON_DIAGNOSTICS_H

#include "base/err.h"

/* Borrows it. */
void command_set_name(const char *name);
/* Prints "allot COMMAND: text" on standard error, and returns EXIT_FAILURE. */
int command_fail(const struct allot_err *err);
/* Prints "allot COMMAND: warning: text" on standard error. */
void command_warn(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
