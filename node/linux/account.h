/* account.h - whose rights jobs have: JOB_USER's if the agent is root, and otherwise its own. */
#ifndef ALLOT_NODE_LINUX_ACCOUNT_H
#define ALLOT_NODE_LINUX_ACCOUNT_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/err.h"

struct job_account {
    uid_t uid;
    gid_t gid;
};

/* Fails for root, or root's group. A root agent also gives up its own extra groups here. */
int job_account_find(const char *job_user, struct job_account *account, struct allot_err *err);

/*
 * Between these two, files are reached with the account's rights alone, so that no link in a
 * scratch folder can borrow root's. Both leave errno alone.
 */
void job_account_enter(struct job_account account);
void job_account_leave(void);

/* For good, in a process that is about to run a job. Returns 0, or -1 with errno set. */
int job_account_become(struct job_account account);

#endif
