/* method_fs.c - FS: a client on the server's machine proves its account by making a directory. */
#include "proto/cedar/method.h"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#define FS_NAME_PREFIX "/FS_"

enum {
    FS_NAME_BYTES = 12,
    PASSWD_ENTRY_MAX = 16 << 10,
};

static enum progress name_directory(struct exchange *exchange, struct allot_err *err)
{
    struct buf *path = exchange->state;

    (void)err;
    buf_printf(path, "%s" FS_NAME_PREFIX, exchange->security->fs_dir);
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

    if (wire_get_int(exchange->wire) != 0 || lstat(path, &status) < 0)
        return err_set(err, "it is not on this machine");
    if (!S_ISDIR(status.st_mode) || (status.st_mode & ACCESSPERMS) != S_IRWXU ||
        status.st_nlink > 2)
        return err_set(err, "%s is not a new directory with the mode 0700", path);
    getpwuid_r(status.st_uid, &entry, text, sizeof(text), &account);
    if (account == NULL)
        return err_set(err, "the uid %u has no account", (unsigned)status.st_uid);
    return security_identify(exchange->security, AUTH_FS, account->pw_name, account->pw_name,
                             &exchange->identity, err);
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

/* The server chooses the name, but not where it is. */
static bool is_in_fs_dir(const struct security *security, const char *path)
{
    size_t dir_len = strlen(security->fs_dir);

    return text_starts(path, security->fs_dir) && text_starts(path + dir_len, FS_NAME_PREFIX) &&
           strchr(path + dir_len + 1, '/') == NULL;
}

static enum progress make_directory(struct exchange *exchange, struct allot_err *err)
{
    struct buf *made = exchange->state;
    const char *path;

    if (exchange->heard > 0)
        return wire_get_int(exchange->wire) == 0 && made->len > 0
                   ? PROGRESS_DONE
                   : err_set(err, "it does not share our FS_LOCAL_DIR, %s",
                             exchange->security->fs_dir);
    path = wire_get_string(exchange->wire);
    if (is_in_fs_dir(exchange->security, path) && mkdir(path, S_IRWXU) == 0)
        buf_puts(made, path);
    wire_send_int(exchange->wire, made->len > 0 ? 0 : -1);
    return PROGRESS_WAITING;
}

static void remove_directory(void *state)
{
    struct buf *made = state;

    if (made->len > 0)
        rmdir(made->data);
    buf_free(made);
}

const struct method fs_client = {
    .state_size = sizeof(struct buf),
    .hear = make_directory,
    .end = remove_directory,
};
