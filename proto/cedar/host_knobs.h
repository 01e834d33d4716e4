/* host_knobs.h - the knobs that name collectors: our own, a view collector, or a pool to shadow. */
#ifndef ALLOT_PROTO_CEDAR_HOST_KNOBS_H
#define ALLOT_PROTO_CEDAR_HOST_KNOBS_H

#include "config/config.h"

/* Fails for what is malformed or contradicts itself. Asks nothing of the machine or of DNS. */
int host_knobs_check(const struct config *config, struct allot_err *err);

#endif
