/* method.c - running a method, and the two that are small: ANONYMOUS and FS. */
#include "proto/cedar/method.h"

#include <pwd.h>
#include <sys/stat.h>

enum {
    FS_NAME_BYTES = 12,
    PASSWD_ENTRY_MAX = 16 << 10,
};

enum progress exchange_begin(struct exchange *exchange, const struct method *method,
                             struct allot_err *err)
{
    exchange_end(exchange);
    exchange->method = method;
    exchange->heard = 0;
    exchange->state = xcalloc(1, method->state_size + 1);
    return method->begin != NULL ? method->begin(exchange, err) : PROGRESS_WAITING;
}

enum progress exchange_hear(struct exchange *exchange, struct allot_err *err)
{
    enum progress progress = exchange->method->hear(exchange, err);

    exchange->heard++;
    return progress;
}

void exchange_end(struct exchange *exchange)
{
    if (exchange->method != NULL && exchange->method->end != NULL)
        exchange->method->end(exchange->state);
    free(exchange->state);
    exchange->method = NULL;
    exchange->state = NULL;
}

static enum progress admit_anyone(struct exchange *exchange, struct allot_err *err)
{
    wire_send_int(exchange->wire, 1);
    identity_set(&exchange->identity, AUTH_ANONYMOUS, "CONDOR_ANONYMOUS_USER@unmapped", err);
    return PROGRESS_DONE;
}

static enum progress hear_admission(struct exchange *exchange, struct allot_err *err)
{
    if (wire_get_int(exchange->wire) != 1)
        return err_set(err, "it admits nobody anonymously");
    return PROGRESS_DONE;
}

const struct method anonymous_server = { .begin = admit_anyone };
const struct method anonymous_client = { .hear = hear_admission };

/* A client on this machine proves its account by making a directory of our choice. */
static enum progress name_directory(struct exchange *exchange, struct allot_err *err)
{
    struct buf *path = exchange->state;

    (void)err;
    buf_printf(path, "%s/FS_", exchange->security->fs_dir);
    random_hex(path, FS_NAME_BYTES);
    wire_put_string(exchange->wire, path->data);
    wire_end_message(exchange->wire);
    return PROGRESS_WAITING;
}

static int identify_owner(struct exchange *exchange, const char *path, struct allot_err *err)
{
    char text[PASSWD_ENTRY_MAX];
    struct passwd entry, *account = NULL;
    struct stat status;
    char *user;
    int rc;

    if (wire_get_int(exchange->wire) != 0 || lstat(path, &status) < 0)
        return err_set(err, "it is not on this machine");
    if (!S_ISDIR(status.st_mode) || (status.st_mode & ACCESSPERMS) != S_IRWXU ||
        status.st_nlink > 2)
        return err_set(err, "%s is not a new directory with the mode 0700", path);
    getpwuid_r(status.st_uid, &entry, text, sizeof(text), &account);
    if (account == NULL)
        return err_set(err, "the uid %u has no account", (unsigned)status.st_uid);
    user = xasprintf("%s@%s", account->pw_name, exchange->security->uid_domain);
    rc = identity_set(&exchange->identity, AUTH_FS, user, err);
    free(user);
    return rc;
}

static enum progress inspect_directory(struct exchange *exchange, struct allot_err *err)
{
    int rc = identify_owner(exchange, buf_text(exchange->state), err);

    wire_send_int(exchange->wire, rc);
    return rc == 0 ? PROGRESS_DONE : PROGRESS_FAILED;
}

static void forget_directory(void *state)
{
    buf_free(state);
}

const struct method fs_server = {
    .state_size = sizeof(struct buf),
    .begin = name_directory,
    .hear = inspect_directory,
    .end = forget_directory,
};
