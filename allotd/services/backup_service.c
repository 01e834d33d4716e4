/*
 * backup_service.c - sends a copy of each database in STATE_DIR, and the packs that the queue's
 * copy names. The copies are made there, off the event loop, and the client decides where they go:
 * allotd writes no path that a peer names.
 */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "allotd/server/services.h"
#include "base/file.h"
#include "base/log.h"
#include "base/worker.h"
#include "pool/attr_names.h"
#include "proto/verbs.h"
#include "queue/spool.h"

struct backups {
    struct server *server;
    struct worker *worker;
    char *state_dir;
    char *staging_dir;
};

struct copy {
    char *name;
    int fd; /* -1 for a pack until its turn. A database has no name on disk, to leave nothing behind
             */
};

struct backup {
    const struct backups *backups;
    struct call *call;
    VEC(struct copy) copies;
    size_t sent; /* whole copies */
    bool failed;
    struct allot_err err;
};

static int add_packs(struct backup *backup, const char *queue_copy)
{
    struct store *reader = store_open_reader(queue_copy, &backup->err);
    strvec names = { 0 };
    int rc = reader != NULL ? spool_list_packs(reader, &names, &backup->err) : -1;

    vec_foreach (name, &names)
        vec_push(&backup->copies, (struct copy){ *name, -1 });
    vec_free(&names);
    store_close(reader);
    return rc;
}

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
    if (fd >= 0 && paths_are_one_file(
                       path, journal_path(server_journal(backup->backups->server, JOURNAL_QUEUE))))
        fd = add_packs(backup, staged);
    free(path);
    free(staged);
    return fd < 0 ? -1 : 0;
}

static void make_copies(void *context)
{
    struct backup *backup = context;
    const struct backups *backups = backup->backups;
    strvec names = { 0 };
    int rc = dir_list(backups->state_dir, ".db", &names, &backup->err);

    if (rc == 0)
        rc = dir_make(backups->staging_dir, 0700, &backup->err);
    for (size_t i = 0; rc == 0 && i < names.count; i++)
        rc = copy_database(backup, names.items[i]);
    strvec_free(&names);
    dir_remove(backups->staging_dir, NULL);
    backup->failed = rc < 0;
}

/* The rest of the pool's state is worth having without a pack that has been lost. */
static int open_pack(const struct backups *backups, struct copy *copy, struct allot_err *err)
{
    char *path = path_join(server_spool_dir(backups->server), copy->name);
    int rc = 0;

    copy->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (copy->fd < 0 && errno == ENOENT)
        log_error("the backup lacks %s, which is missing", path);
    else if (copy->fd < 0)
        rc = err_sys(err, "cannot read %s", path);
    free(path);
    return rc;
}

static void close_copy(struct copy *copy)
{
    if (copy->fd >= 0)
        close(copy->fd);
    copy->fd = -1;
}

static int next_part(void *state, struct buf *body, struct ad_builder **fields,
                     struct allot_err *err)
{
    struct backup *backup = state;
    struct copy *copy;
    ssize_t len;

    if (backup->failed)
        return err_set(err, "%s", backup->err.text);
    if (backup->sent == backup->copies.count)
        return 0;
    copy = &backup->copies.items[backup->sent];
    if (copy->fd < 0 && open_pack(backup->backups, copy, err) < 0)
        return -1;
    len = copy->fd >= 0 ? read(copy->fd, buf_reserve(body, MESSAGE_PART_BYTES), MESSAGE_PART_BYTES)
                        : 0;
    if (len < 0)
        return err_sys(err, "cannot read the copy of %s", copy->name);
    if (len == 0) {
        close_copy(copy);
        backup->sent++;
        return 1;
    }
    buf_commit(body, (size_t)len);
    *fields = ad_begin(server_store(backup->backups->server));
    ad_set_string(*fields, ATTR_FILE, copy->name);
    return 1;
}

static void finish(void *state)
{
    struct backup *backup = state;

    vec_foreach (copy, &backup->copies) {
        close_copy(copy);
        free(copy->name);
    }
    server_counters(backup->backups->server)->backups_open--;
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
    server_counters(backups->server)->backups_open++;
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
    .needs_lead = true,
    .start = start,
    .stop = stop,
};
