/* ad_commands.h - the numbers of the commands that each type of ad has. */
#ifndef ALLOT_ALLOTD_HTCONDOR_COLLECTOR_AD_COMMANDS_H
#define ALLOT_ALLOTD_HTCONDOR_COLLECTOR_AD_COMMANDS_H

#include "allotd/htcondor/command/command.h"

enum ad_operation {
    AD_UPDATE,
    AD_QUERY,
    AD_INVALIDATE,
    AD_OPERATION_COUNT,
};

/* The command for ads of this type, else the generic one. */
struct command_rule ad_command_rule(enum ad_operation operation, const char *type);
/* Adds that operation's command of each type. */
void ad_commands_add(command_table *table, enum ad_operation operation, command_handler *handle);

#endif
