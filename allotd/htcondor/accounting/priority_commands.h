/* priority_commands.h - the commands of condor_userprio. */
#ifndef ALLOT_ALLOTD_HTCONDOR_ACCOUNTING_PRIORITY_COMMANDS_H
#define ALLOT_ALLOTD_HTCONDOR_ACCOUNTING_PRIORITY_COMMANDS_H

#include "allotd/htcondor/command/command.h"

void priority_commands_register(command_table *table);

#endif
