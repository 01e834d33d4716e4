/* config_commands.h - what condor_config_val asks a running daemon. */
#ifndef ALLOT_ALLOTD_HTCONDOR_COMMAND_CONFIG_COMMANDS_H
#define ALLOT_ALLOTD_HTCONDOR_COMMAND_CONFIG_COMMANDS_H

#include "allotd/htcondor/command/command.h"

void config_commands_register(command_table *table);

#endif
