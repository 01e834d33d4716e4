#include "node/linux/account.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <unistd.h>

int job_account_find(const char *job_user, struct job_account *account, struct allot_err *err)
{
    const struct passwd *entry;

    *account = (struct job_account){ geteuid(), getegid() };
    if (account->uid != 0)
        return 0;
    entry = job_user != NULL ? getpwnam(job_user) : NULL;
    if (entry == NULL)
        return err_set(err, "this machine has no such account");
    if (entry->pw_uid == 0 || entry->pw_gid == 0)
        return err_set(err, "jobs never run as root, nor in its group");
    if (setgroups(0, NULL) < 0)
        return err_sys(err, "cannot give up root's groups");
    *account = (struct job_account){ entry->pw_uid, entry->pw_gid };
    return 0;
}

void job_account_enter(struct job_account account)
{
    int saved = errno;

    setfsgid(account.gid);
    setfsuid(account.uid);
    errno = saved;
}

void job_account_leave(void)
{
    job_account_enter((struct job_account){ geteuid(), getegid() });
}

int job_account_become(struct job_account account)
{
    if (setresgid(account.gid, account.gid, account.gid) < 0 ||
        setresuid(account.uid, account.uid, account.uid) < 0)
        return -1;
    /* Nor may a set-uid program make the job root. */
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
}
