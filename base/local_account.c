#include "base/local_account.h"

#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"

enum {
    PASSWD_ENTRY_BYTES = 16384
};

static void find_groups(struct local_account *account, const char *name)
{
    struct group_ids *groups = &account->groups;
    struct group_ids *own = &account->own_groups;

    groups->count = NGROUPS_MAX;
    groups->ids = xreallocarray(NULL, NGROUPS_MAX, sizeof(gid_t));
    if (getgrouplist(name, account->gid, groups->ids, &groups->count) < 0)
        groups->count = NGROUPS_MAX;
    own->ids = xreallocarray(NULL, NGROUPS_MAX, sizeof(gid_t));
    own->count = getgroups(NGROUPS_MAX, own->ids);
}

struct local_account *local_account_find(const char *name, struct allot_err *err)
{
    char strings[PASSWD_ENTRY_BYTES];
    struct local_account *account;
    struct passwd *found = NULL;
    struct passwd entry;

    getpwnam_r(name, &entry, strings, sizeof(strings), &found);
    if (found == NULL) {
        err_set(err, "there is no local account %s", name);
        return NULL;
    }
    if (geteuid() != 0 && geteuid() != entry.pw_uid) {
        err_set(err, "%s runs neither as %s nor as root", program_invocation_short_name, name);
        return NULL;
    }
    account = xcalloc(1, sizeof(*account));
    account->uid = entry.pw_uid;
    account->gid = entry.pw_gid;
    if (account->uid != geteuid())
        find_groups(account, name);
    return account;
}

void local_account_free(struct local_account *account)
{
    if (account == NULL)
        return;
    free(account->groups.ids);
    free(account->own_groups.ids);
    free(account);
}

/*
 * Linux keeps these ids for each thread. The C library's setgroups() would change all threads, and
 * the other two report no failure, so each is asked again.
 */
static bool become(uid_t uid, gid_t gid, const struct group_ids *groups)
{
    int saved = errno;
    bool has_groups = syscall(SYS_setgroups, groups->count, groups->ids) == 0;

    setfsgid(gid);
    setfsuid(uid);
    errno = saved;
    return has_groups && (gid_t)setfsgid(gid) == gid && (uid_t)setfsuid(uid) == uid;
}

int local_account_enter(const struct local_account *account, struct allot_err *err)
{
    if (account->uid == geteuid() || become(account->uid, account->gid, &account->groups))
        return 0;
    return err_set(err, "%s is not allowed to act as user %u", program_invocation_short_name,
                   (unsigned)account->uid);
}

void local_account_leave(const struct local_account *account)
{
    if (account->uid != geteuid())
        become(geteuid(), getegid(), &account->own_groups);
}
