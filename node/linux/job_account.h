/*
 * job_account.h - whose rights jobs have: JOB_USER's if the agent is root, and otherwise its own.
 * The agent enters that account to touch a job's files, so that no link in a scratch folder can
 * borrow root's rights.
 */
#ifndef ALLOT_NODE_LINUX_JOB_ACCOUNT_H
#define ALLOT_NODE_LINUX_JOB_ACCOUNT_H

#include "base/local_account.h"

/* Fails for root, or root's group. A root agent also gives up its own extra groups here. */
int job_account_find(const char *job_user, struct local_account *account, struct allot_err *err);

/* For good, in a process that is about to run a job. Returns 0, or -1 with errno set. */
int job_account_become(struct local_account account);

#endif
