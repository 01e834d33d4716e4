/*
 * backup_service.c - sends a copy of each database in STATE_DIR. The copies are made there, off the
 * event loop, and the client decides where they go: allotd writes no path that a peer names.
 */
#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "allotd/server/services.h"
#include "base/file.h"
#include "base/log.h"
#include "base/worker.h"
#include "pool/attr_names.h"
#include "proto/verbs.h"
#include "store/store.h"

struct backups {
    struct server *server;
    struct worker *worker;
    char *state_dir;
    char *staging_dir;
};

/* It has no name on disk, so nothing is left behind. */
struct copy {
    char *name;
    int fd;
};

struct backup {
    const struct backups *backups;
    struct call *call;
    VEC(struct copy) copies;
    size_t sent; /* whole copies */
    bool failed;
    struct allot_err err;
};

static int copy_database(struct backup *backup, const char *name)
{
    char *path = path_join(backup->backups->state_dir, name);
    char *staged = path_join(backup->backups->staging_dir, name);
    int fd = -1;

    if (store_backup(path, staged, &backup->err) == 0) {
        fd = open(staged, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            err_sys(&backup->err, "cannot read %s", staged);
        else
            vec_push(&backup->copies, (struct copy){ xstrdup(name), fd });
    }
    free(path);
    free(staged);
    return fd < 0 ? -1 : 0;
}

static int is_database(const struct dirent *entry)
{
    return text_ends(entry->d_name, ".db");
}

static void make_copies(void *context)
{
    struct backup *backup = context;
    const struct backups *backups = backup->backups;
    struct dirent **entries = NULL;
    int count = scandir(backups->state_dir, &entries, is_database, alphasort);
    int rc = count < 0 ? err_sys(&backup->err, "cannot list %s", backups->state_dir)
                       : dir_make(backups->staging_dir, 0700, &backup->err);

    for (int i = 0; i < count; i++) {
        if (rc == 0)
            rc = copy_database(backup, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    dir_remove(backups->staging_dir, NULL);
    backup->failed = rc < 0;
}

static int next_part(void *state, struct buf *body, struct ad_builder **fields,
                     struct allot_err *err)
{
    struct backup *backup = state;
    const struct copy *copy;
    ssize_t len;

    if (backup->failed)
        return err_set(err, "%s", backup->err.text);
    if (backup->sent == backup->copies.count)
        return 0;
    copy = &backup->copies.items[backup->sent];
    len = read(copy->fd, buf_reserve(body, MESSAGE_PART_BYTES), MESSAGE_PART_BYTES);
    if (len < 0)
        return err_sys(err, "cannot read the copy of %s", copy->name);
    buf_commit(body, (size_t)len);
    backup->sent += len == 0;
    *fields = ad_begin(server_store(backup->backups->server));
    ad_set_string(*fields, ATTR_FILE, copy->name);
    return 1;
}

static void finish(void *state)
{
    struct backup *backup = state;

    vec_foreach (copy, &backup->copies) {
        close(copy->fd);
        free(copy->name);
    }
    vec_free(&backup->copies);
    free(backup);
}

static void send_copies(void *context)
{
    static const struct stream stream = { next_part, finish };
    struct backup *backup = context;

    if (backup->failed)
        log_error("a backup has failed: %s", backup->err.text);
    else
        log_change(backup->call, "took a backup");
    call_stream(backup->call, &stream, backup);
}

static void handle_backup(void *self, struct call *call)
{
    struct backups *backups = self;
    struct backup *backup = xcalloc(1, sizeof(*backup));

    backup->backups = backups;
    backup->call = call;
    services_tell(server_services(backups->server), flush);
    worker_submit(backups->worker, make_copies, send_copies, backup);
}

static void *start(struct server *server, struct allot_err *err)
{
    struct backups *backups = xmalloc(sizeof(*backups));

    (void)err;
    *backups = (struct backups){
        .server = server,
        .worker = worker_create(server_events(server)),
        .state_dir = server_state_path(server, "."),
        .staging_dir = server_state_path(server, "backup.tmp"),
    };
    dir_remove(backups->staging_dir, NULL); /* what a crash has left */
    return backups;
}

static void stop(void *self)
{
    struct backups *backups = self;

    worker_destroy(backups->worker);
    free(backups->state_dir);
    free(backups->staging_dir);
    free(backups);
}

static const struct verb verbs[] = {
    { .name = VERB_BACKUP, .needs = PERMIT_ADMINISTRATOR, .handle = handle_backup },
    { 0 },
};

const struct service backup_service = {
    .name = "backup",
    .verbs = verbs,
    .start = start,
    .stop = stop,
};
