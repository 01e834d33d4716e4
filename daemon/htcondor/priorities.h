/* priorities.h - the commands of condor_userprio. */
#ifndef ALLOT_DAEMON_HTCONDOR_PRIORITIES_H
#define ALLOT_DAEMON_HTCONDOR_PRIORITIES_H

#include "daemon/htcondor/visits.h"

command_handler handle_priorities, handle_slot_list, handle_change;

#endif
