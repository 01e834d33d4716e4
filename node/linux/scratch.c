#include "node/linux/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"
#include "node/linux/procs.h"

static const char SHARED_TEMPORARY[] = "/var/tmp";

/* It once stood for -1, so no system gives it to anyone. */
static gid_t agent_group = 65535;

enum {
    STAT_BLOCK_BYTES = 512
};

static bool is_reachable(const char *dir, struct local_account account)
{
    char *inside = path_join(dir, ".");
    struct stat info;
    bool reached;

    local_account_enter(&account, NULL);
    reached = stat(inside, &info) == 0;
    local_account_leave(&account);
    free(inside);
    return reached;
}

/* The same for the same `wanted`, so that a restarted agent finds what it left. */
static char *open_substitute(const char *wanted, struct allot_err *err)
{
    char *dir =
        xasprintf("%s/allot-%016" PRIx64, SHARED_TEMPORARY, XXH3_64bits(wanted, strlen(wanted)));
    struct stat info;

    if ((mkdir(dir, 0755) < 0 && errno != EEXIST) || lstat(dir, &info) < 0)
        err_sys(err, "cannot make %s", dir);
    else if (!S_ISDIR(info.st_mode) || info.st_uid != geteuid())
        err_set(err, "%s belongs to someone else: set EXECUTE", dir);
    else
        return dir;
    free(dir);
    return NULL;
}

char *scratch_open_base(const struct config *config, const char *node, struct local_account account,
                        struct allot_err *err)
{
    const char *execute = config_string(config, KNOB_EXECUTE);
    char *wanted = path_join(execute != NULL ? execute : ".", node);
    char *base = NULL;

    if (dir_make(wanted, 0755, err) == 0 && (base = realpath(wanted, NULL)) == NULL)
        err_sys(err, "cannot use %s", wanted);
    free(wanted);
    if (base == NULL || is_reachable(base, account))
        return base;
    wanted = base;
    base = NULL;
    if (config_is_set(config, KNOB_EXECUTE))
        config_fail(config, KNOB_EXECUTE, err, "jobs run as %s, who cannot reach %s",
                    config_string(config, KNOB_JOB_USER), wanted);
    else
        base = open_substitute(wanted, err);
    free(wanted);
    return base;
}

static int give_to_job(const char *claim_dir, const char *name, mode_t mode,
                       struct local_account account, struct allot_err *err)
{
    char *path = path_join(claim_dir, name);
    int rc = S_ISDIR(mode) ? mkdir(path, mode & ACCESSPERMS) : mknod(path, mode, 0);

    if (rc < 0 || chown(path, account.uid, account.gid) < 0)
        rc = err_sys(err, "cannot make %s", path);
    free(path);
    return rc;
}

int scratch_create(const char *claim_dir, struct local_account account, struct allot_err *err)
{
    if (mkdir(claim_dir, 0711) < 0 ||
        (account.groups.count > 0 && chown(claim_dir, (uid_t)-1, agent_group) < 0))
        return err_sys(err, "cannot make %s", claim_dir);
    if (account.groups.count > 0 && !is_reachable(claim_dir, account))
        return err_set(err, "the slot's user cannot reach %s", claim_dir);
    if (give_to_job(claim_dir, "scratch", S_IFDIR | 0700, account, err) < 0 ||
        give_to_job(claim_dir, "stdout", S_IFREG | 0600, account, err) < 0)
        return -1;
    return give_to_job(claim_dir, "stderr", S_IFREG | 0600, account, err);
}

void scratch_make_exclusive(struct local_account *account)
{
    account->groups = (struct group_ids){ &agent_group, 1 };
}

static bool is_exclusive(const char *claim_dir)
{
    struct stat info;

    return stat(claim_dir, &info) == 0 && info.st_gid == agent_group;
}

void scratch_close(const char *claim_dir)
{
    if (is_exclusive(claim_dir))
        chmod(claim_dir, 0710);
}

void scratch_find_account(const char *claim_dir, struct local_account *account)
{
    char *path = path_join(claim_dir, "scratch");
    struct stat info;

    if (is_exclusive(claim_dir) && lstat(path, &info) == 0) {
        *account = (struct local_account){ .uid = info.st_uid, .gid = info.st_gid };
        scratch_make_exclusive(account);
    }
    free(path);
}

/* Changes into each folder, so it needs a process of its own, and no depth or link misleads it. */
static FTS *walk(const char *dir)
{
    char *roots[] = { (char *)dir, NULL };

    return fts_open(roots, FTS_PHYSICAL | FTS_XDEV, NULL);
}

static void remove_tree(const char *dir)
{
    FTS *tree = walk(dir);

    for (const FTSENT *entry; tree != NULL && (entry = fts_read(tree)) != NULL;) {
        if (entry->fts_info != FTS_D)
            remove(entry->fts_accpath);
        else if (geteuid() != 0) /* a job may leave folders that their owner cannot enter */
            chmod(entry->fts_accpath, 0700);
    }
    if (tree != NULL)
        fts_close(tree);
}

void scratch_remove(const char *claim_dir)
{
    if (procs_fork_quietly() == 0) {
        close_range(0, ~0U, 0);
        remove_tree(claim_dir);
        _exit(EXIT_SUCCESS);
    }
}

size_t scratch_kill_strays(const char *dir)
{
    char *mark = xasprintf(SCRATCH_VARIABLE "=%s/", dir);
    size_t killed = procs_kill_marked(mark);

    free(mark);
    return killed;
}

double scratch_used_kb(const char *dir)
{
    FTS *tree = walk(dir);
    double bytes = 0;

    for (const FTSENT *entry; tree != NULL && (entry = fts_read(tree)) != NULL;) {
        const struct stat *info = entry->fts_statp;

        if (entry->fts_info == FTS_F && info->st_nlink > 0)
            bytes += (double)info->st_blocks * STAT_BLOCK_BYTES / (double)info->st_nlink;
    }
    if (tree != NULL)
        fts_close(tree);
    return bytes / 1024;
}

double scratch_free_kb(const char *dir)
{
    struct statvfs info;

    return statvfs(dir, &info) == 0 ? (double)info.f_bavail * (double)info.f_frsize / 1024 : 0;
}
