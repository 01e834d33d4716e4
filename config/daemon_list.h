/* daemon_list.h - what DAEMON_LIST says about the daemons that allotd takes the place of. */
#ifndef ALLOT_CONFIG_DAEMON_LIST_H
#define ALLOT_CONFIG_DAEMON_LIST_H

#include "config/config.h"

/*
 * Whether the DEFRAG_* knobs ask for drains that HTCondor would not make, since DAEMON_LIST is set
 * and starts no condor_defrag under any name. Then `why` says so, with a file and a line.
 */
bool defrag_is_dormant(const struct config *config, struct allot_err *why);

#endif
