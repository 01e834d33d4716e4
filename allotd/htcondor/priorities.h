/* priorities.h - the commands of condor_userprio. */
#ifndef ALLOT_ALLOTD_HTCONDOR_PRIORITIES_H
#define ALLOT_ALLOTD_HTCONDOR_PRIORITIES_H

#include "allotd/htcondor/visits.h"

command_handler handle_priorities, handle_slot_list, handle_change;

#endif
