/* slot_users.h - an account for each slot, which keeps jobs from each other on a root node. */
#ifndef ALLOT_NODE_LINUX_SLOT_USERS_H
#define ALLOT_NODE_LINUX_SLOT_USERS_H

#include "base/local_account.h"
#include "config/config.h"

/* Fails if a SLOT<n>_USER names no account that may run jobs. Without root it only warns. */
int slot_users_check(const struct config *config, struct allot_err *err);
/* Leaves `*account` alone unless the agent is root, and the slot has a user. */
int slot_user_find(const struct config *config, const char *slot_name,
                   struct local_account *account, struct allot_err *err);

#endif
