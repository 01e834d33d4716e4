/* process.h - what allotd and allot-node both do as processes. */
#ifndef ALLOT_DAEMON_PROCESS_H
#define ALLOT_DAEMON_PROCESS_H

#include <sys/types.h>

#include "config/config.h"

/* Applies LOG_LEVEL and opens the file that `file_knob` names, again after a rotation. */
int process_open_log(const struct config *config, const char *file_knob, struct allot_err *err);

/* Makes `dir` and locks it for as long as the returned descriptor is open. -1 if another has it. */
int process_lock_dir(const char *dir, mode_t mode, struct allot_err *err);

/* Tells systemd, if it listens, "READY=1" or "STOPPING=1". */
void process_notify(const char *state);

#endif
