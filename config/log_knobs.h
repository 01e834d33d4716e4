/* log_knobs.h - where a daemon logs, and how much. */
#ifndef ALLOT_CONFIG_LOG_KNOBS_H
#define ALLOT_CONFIG_LOG_KNOBS_H

#include "config/config.h"

/* Applies LOG_LEVEL and opens the file that `file_knob` names, again after a rotation. */
int log_knobs_apply(const struct config *config, const char *file_knob, struct allot_err *err);

#endif
