/* account.h - doing file operations with a local account's rights, on one thread only. */
#ifndef ALLOT_ALLOTD_SERVICES_JOBS_ACCOUNT_H
#define ALLOT_ALLOTD_SERVICES_JOBS_ACCOUNT_H

#include "base/err.h"

struct local_account;

/* May wait for a name service. NULL unless this process is that account, or root. */
struct local_account *local_account_find(const char *name, struct allot_err *err);
void local_account_free(struct local_account *account); /* accepts NULL */

/* Until it leaves, the calling thread can reach only the files that the account can. */
int local_account_enter(const struct local_account *account, struct allot_err *err);
/* Also after a failure to enter. */
void local_account_leave(const struct local_account *account);

#endif
