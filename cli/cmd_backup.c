/* cmd_backup.c - `allot backup`: fetches a copy of the daemon's state into a new directory. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/common/connect.h"
#include "cli/subcommands.h"
#include "pool/attr_names.h"
#include "proto/verbs.h"

struct download {
    char *dir;  /* under a name of its own until it is whole */
    char *path; /* of the file that is open, or NULL */
    int fd;
    size_t files;
    size_t bytes;
};

static int close_file(struct download *download, struct allot_err *err)
{
    int rc = 0;

    if (download->fd >= 0 && fsync(download->fd) < 0)
        rc = err_sys(err, "cannot write %s", download->path);
    if (download->fd >= 0)
        close(download->fd);
    free(download->path);
    download->path = NULL;
    download->fd = -1;
    return rc;
}

static int switch_to_file(struct download *download, const char *name, struct allot_err *err)
{
    if (name == NULL || !peer_name_is_valid(name))
        return err_set(err, "the daemon sent a file without a plain name");
    if (download->path != NULL && strcmp(strrchr(download->path, '/') + 1, name) == 0)
        return 0;
    if (close_file(download, err) < 0)
        return -1;
    download->path = path_join(download->dir, name);
    download->fd = open(download->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    download->files++;
    return download->fd >= 0 ? 0 : err_sys(err, "cannot make %s", download->path);
}

static int take_part(void *context, const struct message *answer, struct allot_err *err)
{
    struct download *download = context;

    if (answer->kind == MESSAGE_REPLY)
        return close_file(download, err);
    if (switch_to_file(download, ad_string(answer->fields, ATTR_FILE), err) < 0)
        return -1;
    if (fd_write_all(download->fd, answer->body.data, answer->body.len) < 0)
        return err_sys(err, "cannot write %s", download->path);
    download->bytes += answer->body.len;
    return 0;
}

static int fetch_into(struct manager_connection *connection, struct download *download,
                      const char *dir, struct allot_err *err)
{
    int rc;

    if (access(dir, F_OK) == 0)
        return err_set(err, "%s exists already", dir);
    if (connection_open(connection, err) < 0)
        return -1;
    if (mkdtemp(download->dir) == NULL)
        return err_sys(err, "cannot make %s", dir);
    rc = client_call(connection->client, VERB_BACKUP, NO_PAYLOAD, take_part, download, err);
    if (rc == 0 && rename(download->dir, dir) < 0)
        rc = err_sys(err, "cannot make %s", dir);
    if (rc < 0) {
        close_file(download, NULL);
        dir_remove(download->dir, NULL);
    }
    return rc;
}

int command_backup(int argc, char **argv)
{
    struct options options = {
        .argc = argc,
        .argv = argv,
        .synopsis = "allot backup [OPTION]... DIR",
        .own = connect_options,
    };
    struct manager_connection connection = { 0 };
    struct download download = { .fd = -1 };
    const char *dir = NULL;
    struct allot_err err;
    size_t len;
    int id;
    int rc;

    while ((id = options_next(&options)) != OPTION_END) {
        if (connection_option(&connection, id, &options))
            continue;
        if (dir != NULL)
            options_fail(&options, "unexpected argument \"%s\"", options.value);
        dir = options.value;
    }
    if (dir == NULL)
        options_fail(&options, "name a new directory for the copy");
    for (len = strlen(dir); len > 1 && dir[len - 1] == '/';)
        len--;
    download.dir = xasprintf("%.*s.partial-XXXXXX", (int)len, dir);
    rc = fetch_into(&connection, &download, dir, &err);
    connection_close(&connection);
    free(download.dir);
    if (rc < 0)
        return command_fail(&err);
    printf("Copied %zu files, %zu bytes, to %s.\n", download.files, download.bytes, dir);
    return EXIT_SUCCESS;
}
