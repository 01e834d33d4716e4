/* startd_command.h - an administrator's command to a startd, with the capability in its ads. */
#ifndef ALLOT_ALLOTD_HTCONDOR_STARTD_STARTD_COMMAND_H
#define ALLOT_ALLOTD_HTCONDOR_STARTD_STARTD_COMMAND_H

#include "allotd/htcondor/common/htcondor.h"
#include "allotd/htcondor/common/rpc.h"

/* To the startd of this slot. After a failure no handler is called. */
int startd_command(const struct htcondor *htcondor, struct rpc_set *rpcs, const struct ad *slot,
                   int command, const struct rpc_handlers *handlers, void *context,
                   struct allot_err *err);

#endif
