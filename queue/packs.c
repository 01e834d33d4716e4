#include "queue/packs.h"

#include <bsd/stdlib.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/map.h"
#include "base/worker.h"

/* A name is ORIGIN-EPOCH-RANDOM.pack, and the first third of RANDOM is the same for a whole run. */
#define PACK_SUFFIX ".pack"

enum {
    PACK_MODE = 0600,
    STRAY_KEPT_S = 7 * 86400,
    COPY_STEP_BYTES = 1 << 30,
};

struct packs {
    char *dir;
    char *prefix;     /* the origin and its dash */
    char *own_prefix; /* of those that this run makes */
    int64_t epoch;
    struct worker *worker;
    struct map open; /* a name to its struct pack */
};

struct pack {
    struct packs *packs;
    const char *name;
    size_t references;
    int64_t size;
    struct buf unflushed; /* its last bytes */
    bool is_on_disk;
};

struct packs *packs_open(const char *dir, const struct journal *journal, struct allot_err *err)
{
    struct packs packs = { .epoch = journal_epoch(journal) };

    if (dir_make(dir, 0700, err) < 0)
        return NULL;
    packs.dir = xstrdup(dir);
    packs.prefix = xasprintf("%016" PRIx64 "-", (uint64_t)journal_position(journal).origin);
    packs.own_prefix = xasprintf("%s%" PRId64 "-%08x", packs.prefix, packs.epoch, arc4random());
    packs.worker = worker_create(NULL);
    return xmemdup(&packs, sizeof(packs));
}

void packs_close(struct packs *packs)
{
    if (packs == NULL)
        return;
    worker_destroy(packs->worker);
    map_free(&packs->open, NULL);
    free(packs->dir);
    free(packs->prefix);
    free(packs->own_prefix);
    free(packs);
}

void packs_attach(struct packs *packs, struct event_base *events)
{
    worker_attach(packs->worker, events);
}

void packs_finish(struct packs *packs)
{
    worker_finish(packs->worker);
}

struct pack *pack_begin(struct packs *packs)
{
    char *name = xasprintf("%s%08x%08x" PACK_SUFFIX, packs->own_prefix, arc4random(), arc4random());
    struct map_entry *entry = map_entry(&packs->open, name);

    free(name);
    entry->value =
        xmemdup(&(struct pack){ packs, entry->key, .references = 1 }, sizeof(struct pack));
    return entry->value;
}

struct pack *pack_keep(struct pack *pack)
{
    pack->references++;
    return pack;
}

void pack_release(struct pack *pack)
{
    if (--pack->references > 0)
        return;
    map_remove(&pack->packs->open, pack->name);
    buf_free(&pack->unflushed);
    free(pack);
}

bool packs_has_open(const struct packs *packs, const char *name)
{
    return map_has(&packs->open, name);
}

/* It is stored, so this can never change. */
static int64_t digest_of(const char *bytes, size_t len)
{
    return (int64_t)XXH3_64bits(bytes, len);
}

struct pack_extent pack_add(struct pack *pack, struct span bytes)
{
    struct pack_extent extent = { pack->name, pack->size, (int64_t)bytes.len,
                                  digest_of(bytes.data, bytes.len) };

    buf_add(&pack->unflushed, bytes.data, bytes.len);
    pack->size += extent.length;
    return extent;
}

int64_t pack_size(const struct pack *pack)
{
    return pack->size;
}

size_t pack_unflushed(const struct pack *pack)
{
    return pack->unflushed.len;
}

struct pack_write {
    struct pack *pack;
    int64_t position;
    struct buf bytes;
    bool is_first;
    batch_done *done;
    void *context;
    char *failure;
};

static void write_bytes(void *context)
{
    struct pack_write *task = context;
    const char *dir = task->pack->packs->dir;
    char *path = path_join(dir, task->pack->name);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, PACK_MODE);

    if (fd < 0 || lseek(fd, task->position, SEEK_SET) < 0 ||
        fd_write_all(fd, task->bytes.data, task->bytes.len) < 0 || fsync(fd) < 0 ||
        (task->is_first && dir_sync(dir) < 0))
        task->failure = xasprintf("%s: %s", path, strerror(errno));
    if (fd >= 0)
        close(fd);
    free(path);
}

static void on_written(void *context)
{
    struct pack_write *task = context;

    task->pack->is_on_disk |= task->failure == NULL;
    task->done(task->context, task->failure);
    pack_release(task->pack);
    buf_free(&task->bytes);
    free(task->failure);
    free(task);
}

void pack_flush(struct pack *pack, batch_done *done, void *context)
{
    struct pack_write task = { .position = pack->size - (int64_t)pack->unflushed.len,
                               .bytes = pack->unflushed,
                               .is_first = !pack->is_on_disk,
                               .done = done,
                               .context = context };

    if (task.bytes.len == 0) {
        done(context, NULL);
        return;
    }
    task.pack = pack_keep(pack);
    pack->unflushed = (struct buf){ 0 };
    worker_submit(pack->packs->worker, write_bytes, on_written, xmemdup(&task, sizeof(task)));
}

int packs_read(const struct packs *packs, const struct pack_extent *extent, struct buf *out,
               struct allot_err *err)
{
    size_t len = (size_t)extent->length;
    char *room = buf_reserve(out, len);
    char *path = path_join(packs->dir, extent->pack);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd >= 0 ? pread(fd, room, len, extent->position) : -1;
    int rc = 0;

    if (got < 0)
        rc = err_sys(err, "cannot read %s", path);
    else if (got != extent->length || digest_of(room, len) != extent->digest)
        rc = err_set(err, "%s is damaged at byte %" PRId64 ": restore it from a backup", path,
                     extent->position);
    buf_commit(out, rc == 0 ? len : 0);
    if (fd >= 0)
        close(fd);
    free(path);
    return rc;
}

int packs_list(const struct packs *packs, strvec *names, struct allot_err *err)
{
    strvec all = { 0 };
    int rc = dir_list(packs->dir, PACK_SUFFIX, &all, err);

    vec_foreach (name, &all) {
        if (text_starts(*name, packs->prefix) &&
            (packs->epoch == 0 || strtoll(*name + strlen(packs->prefix), NULL, 10) <= packs->epoch))
            vec_push(names, xstrdup(*name));
    }
    strvec_free(&all);
    return rc;
}

bool packs_is_own_or_old(const struct packs *packs, const char *name)
{
    char *path = path_join(packs->dir, name);
    struct stat info;
    bool is_so = text_starts(name, packs->own_prefix) ||
                 (stat(path, &info) == 0 && clock_epoch() - info.st_mtime > STRAY_KEPT_S);

    free(path);
    return is_so;
}

int packs_remove(const struct packs *packs, const char *name, struct allot_err *err)
{
    char *path = path_join(packs->dir, name);
    int rc = unlink(path) < 0 && errno != ENOENT ? err_sys(err, "cannot remove %s", path) : 0;

    free(path);
    return rc;
}

/* The spool may be on another file system. A pack that is there already begins the same. */
static int move_pack(const char *from, const char *dir, const char *name, struct allot_err *err)
{
    char *old_path = path_join(from, name), *path = path_join(dir, name);
    int in = open(old_path, O_RDONLY | O_CLOEXEC);
    int out = in >= 0 ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC, PACK_MODE) : -1;
    ssize_t sent = -1;
    int rc = 0;

    while (out >= 0 && (sent = sendfile(out, in, NULL, COPY_STEP_BYTES)) > 0)
        continue;
    if (sent < 0 || fsync(out) < 0 || dir_sync(dir) < 0 || unlink(old_path) < 0)
        rc = err_sys(err, "cannot move %s to %s", old_path, dir);
    if (in >= 0)
        close(in);
    if (out >= 0)
        close(out);
    free(old_path);
    free(path);
    return rc;
}

int packs_adopt(const char *from, const char *dir, struct allot_err *err)
{
    strvec names = { 0 };
    int rc = dir_make(dir, 0700, err);

    if (rc == 0 && !paths_are_one_file(from, dir))
        rc = dir_list(from, PACK_SUFFIX, &names, err);
    for (size_t i = 0; rc == 0 && i < names.count; i++)
        rc = move_pack(from, dir, names.items[i], err);
    strvec_free(&names);
    return rc;
}
