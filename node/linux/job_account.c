#include "node/linux/job_account.h"

#include <grp.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <unistd.h>

int job_account_find(const char *job_user, struct local_account *account, struct allot_err *err)
{
    const struct passwd *entry;

    *account = (struct local_account){ .uid = geteuid(), .gid = getegid() };
    if (account->uid != 0)
        return 0;
    entry = job_user != NULL ? getpwnam(job_user) : NULL;
    if (entry == NULL)
        return err_set(err, "this machine has no such account");
    if (entry->pw_uid == 0 || entry->pw_gid == 0)
        return err_set(err, "jobs never run as root, nor in its group");
    if (setgroups(0, NULL) < 0)
        return err_sys(err, "cannot give up root's groups");
    *account = (struct local_account){ .uid = entry->pw_uid, .gid = entry->pw_gid };
    return 0;
}

int job_account_become(struct local_account account)
{
    if (setresgid(account.gid, account.gid, account.gid) < 0 ||
        setresuid(account.uid, account.uid, account.uid) < 0)
        return -1;
    /* Nor may a set-uid program make the job root. */
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
}
