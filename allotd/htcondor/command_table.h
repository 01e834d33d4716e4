/* command_table.h - all the commands that allotd serves over HTCondor's protocol. */
#ifndef ALLOT_ALLOTD_HTCONDOR_COMMAND_TABLE_H
#define ALLOT_ALLOTD_HTCONDOR_COMMAND_TABLE_H

#include "allotd/htcondor/command/command.h"
#include "config/daemon_role.h"

/* The caller frees the vector. */
command_table served_commands(enum daemon_role role);

#endif
