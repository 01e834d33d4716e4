/* daemon_list.h - what DAEMON_LIST says about the daemons that allotd takes the place of. */
#ifndef ALLOT_CONFIG_DAEMON_LIST_H
#define ALLOT_CONFIG_DAEMON_LIST_H

#include "config/config.h"

/* What the master starts. The caller frees the list. */
strvec daemon_list_of(const struct config *config);
bool daemon_is_listed(const struct config *config, const char *daemon);
/* Whether the daemon of this name is `standard`, such as DEFRAG, or has that one's program. */
bool daemon_runs(const struct config *config, const char *daemon, const char *standard);

/*
 * Whether the DEFRAG_* knobs ask for drains that allotd must not make: see ALLOTD_DEFRAG. Then
 * `why` says so, with a file and a line.
 */
bool defrag_is_dormant(const struct config *config, struct allot_err *why);

#endif
