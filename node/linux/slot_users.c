#include "node/linux/slot_users.h"

#include <fnmatch.h>
#include <strings.h>
#include <unistd.h>

#include "base/log.h"
#include "config/inspect.h"
#include "node/linux/scratch.h"

struct slot_scope {
    const struct config *config;
    const char *slot;
};

static const char *look_up(void *context, const char *name)
{
    const struct slot_scope *scope = context;

    return strcasecmp(name, "STARTER_SLOT_NAME") == 0 ? scope->slot
                                                      : config_raw(scope->config, name);
}

/* `slot` is such as slot1_2. */
static int find_by_knob(const struct config *config, const char *knob, const char *slot,
                        struct local_account *account, struct allot_err *err)
{
    struct macro_scope scope = { .lookup = look_up,
                                 .context = &(struct slot_scope){ config, slot } };
    const char *raw = config_raw(config, knob);
    struct buf user = { 0 };
    struct allot_err cause;
    int rc = macro_expand(&scope, span_of(raw != NULL ? raw : ""), &user, &cause);

    if (rc == 0 && user.len > 0 && (rc = job_account_find(user.data, account, &cause)) == 0)
        scratch_make_exclusive(account);
    if (rc < 0)
        config_fail(config, knob, err, "%s: %s", buf_text(&user), cause.text);
    buf_free(&user);
    return rc;
}

int slot_user_find(const struct config *config, const char *slot_name,
                   struct local_account *account, struct allot_err *err)
{
    char *slot = xstrndup(slot_name, strcspn(slot_name, "@"));
    char *own = xasprintf("%s_USER", slot);
    const char *knob = config_string(config, own) != NULL ? own : KNOB_NOBODY_SLOT_USER;
    int rc = geteuid() == 0 ? find_by_knob(config, knob, slot, account, err) : 0;

    free(own);
    free(slot);
    return rc;
}

int slot_users_check(const struct config *config, struct allot_err *err)
{
    strvec knobs = config_names(config);
    struct local_account account;
    int rc = 0;

    vec_foreach (knob, &knobs) {
        char *slot = text_lower(xstrdup(*knob));
        bool is_of_one = fnmatch("slot[0-9]*_user", slot, 0) == 0;

        if (geteuid() != 0 && (is_of_one || strcasecmp(slot, KNOB_NOBODY_SLOT_USER) == 0))
            log_warning("%s has no effect, as allot-node is not root", *knob);
        if (rc == 0 && is_of_one) {
            *strrchr(slot, '_') = '\0';
            rc = slot_user_find(config, slot, &account, err);
        }
        free(slot);
    }
    strvec_free(&knobs);
    return rc;
}
