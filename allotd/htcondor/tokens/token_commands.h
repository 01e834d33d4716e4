/* token_commands.h - the commands of condor_token_request, its approvers and condor_token_fetch. */
#ifndef ALLOT_ALLOTD_HTCONDOR_TOKENS_TOKEN_COMMANDS_H
#define ALLOT_ALLOTD_HTCONDOR_TOKENS_TOKEN_COMMANDS_H

#include "allotd/htcondor/command/command.h"

void token_commands_register(command_table *table);

#endif
