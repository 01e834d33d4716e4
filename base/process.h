/* process.h - what allotd and allot-node both do as processes. */
#ifndef ALLOT_BASE_PROCESS_H
#define ALLOT_BASE_PROCESS_H

#include <sys/types.h>

#include "base/err.h"

/* Makes `dir` and locks it for as long as the returned descriptor is open. -1 if another has it. */
int process_lock_dir(const char *dir, mode_t mode, struct allot_err *err);

/* Tells systemd, if it listens, "READY=1" or "STOPPING=1". */
void process_notify(const char *state);

#endif
