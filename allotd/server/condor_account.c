#include "allotd/server/condor_account.h"

#include <grp.h>
#include <pwd.h>
#include <sys/fsuid.h>
#include <unistd.h>

#include "base/file.h"

struct account_ids {
    uid_t uid;
    gid_t gid;
};

static bool parse_ids(const char *text, struct account_ids *ids)
{
    strvec parts = text_split(text, ".");
    int64_t uid = -1, gid = -1;
    bool is_valid = parts.count == 2 && text_to_int(parts.items[0], &uid) &&
                    text_to_int(parts.items[1], &gid) && uid >= 0 && uid < UINT32_MAX && gid >= 0 &&
                    gid < UINT32_MAX;

    *ids = (struct account_ids){ (uid_t)uid, (gid_t)gid };
    strvec_free(&parts);
    return is_valid;
}

static int find_ids(const struct config *config, struct account_ids *ids, struct allot_err *err)
{
    const char *given = getenv(KNOB_CONDOR_IDS);
    const struct passwd *condor;

    if (given != NULL || (given = config_string(config, KNOB_CONDOR_IDS)) != NULL)
        return parse_ids(given, ids) ? 0
                                     : config_fail(config, KNOB_CONDOR_IDS, err,
                                                   "expected UID.GID, not \"%s\"", given);
    if ((condor = getpwnam("condor")) == NULL)
        return err_set(err, "there is no account condor to run as; set CONDOR_IDS");
    *ids = (struct account_ids){ condor->pw_uid, condor->pw_gid };
    return 0;
}

int condor_account_enter(const struct config *config, const char *dir, struct allot_err *err)
{
    struct account_ids ids = { 0 };
    char *parent;
    int rc;

    if (geteuid() != 0)
        return 0;
    parent = path_dir(dir);
    rc = dir_make(parent, 0755, err);
    free(parent);
    if (rc < 0 || find_ids(config, &ids, err) < 0 || dir_make(dir, 0700, err) < 0)
        return -1;
    if (lchown(dir, ids.uid, ids.gid) < 0 || setgroups(1, &ids.gid) < 0 || setegid(ids.gid) < 0 ||
        seteuid(ids.uid) < 0)
        return err_sys(err, "cannot run as user %u", (unsigned)ids.uid);
    return 0;
}

void condor_account_use_root(bool uses_root)
{
    setfsuid(uses_root ? getuid() : geteuid());
}
