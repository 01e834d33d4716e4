/* local_account.h - doing file operations with a local account's rights, on one thread only. */
#ifndef ALLOT_BASE_LOCAL_ACCOUNT_H
#define ALLOT_BASE_LOCAL_ACCOUNT_H

#include <sys/types.h>

#include "base/err.h"

struct group_ids {
    gid_t *ids;
    int count;
};

/* Where neither the account nor the process has further groups, the two ids are enough. */
struct local_account {
    uid_t uid;
    gid_t gid;
    struct group_ids groups;
    struct group_ids own_groups; /* the process's, to go back to */
};

/* May wait for a name service. NULL unless this process is that account, or root. */
struct local_account *local_account_find(const char *name, struct allot_err *err);
void local_account_free(struct local_account *account); /* accepts NULL */

/* Until it leaves, the calling thread can reach only the files that the account can. */
int local_account_enter(const struct local_account *account, struct allot_err *err);
/* Also after a failure to enter. Both leave errno alone. */
void local_account_leave(const struct local_account *account);

#endif
