/*
 * condor_account.h - running as HTCondor's own account. Its master starts daemons as root, and its
 * keys are for root alone, so the real user id stays root's, as with its own daemons.
 */
#ifndef ALLOT_ALLOTD_SERVER_CONDOR_ACCOUNT_H
#define ALLOT_ALLOTD_SERVER_CONDOR_ACCOUNT_H

#include "config/config.h"

/* If we are root: gives this directory to CONDOR_IDS, else to `condor`, and becomes that account.
 */
int condor_account_enter(const struct config *config, const char *dir, struct allot_err *err);
/* Whether this thread opens files with the rights that the process was started with. */
void condor_account_use_root(bool uses_root);

#endif
