#include "proto/etcd/seed.h"

#include <bsd/stdlib.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "store/words.h"

enum {
    WAITING_VALUES_MAX = 4
};

static struct etcd_key seed_folder(const struct seed *seed)
{
    return etcd_key("seed/%" PRId64 "/%" PRId64 "/", seed->lease, seed->id);
}

/* Its value is the file's size, as a word, and the bytes from there on. */
static struct etcd_key next_key(const struct seed *seed)
{
    return etcd_key("%s%019" PRId64, seed_folder(seed).text, seed->done);
}

static char *copy_path(const struct journal *journal)
{
    return xasprintf("%s.seed", journal_path(journal));
}

void seed_end(struct seed *seed)
{
    if (seed->id != 0)
        close(seed->fd);
    *seed = (struct seed){ 0 };
}

static int delete_range(struct etcd *etcd, const char *from, const char *to, struct allot_err *err)
{
    struct etcd_txn *txn = etcd_txn_begin(etcd);

    etcd_txn_delete(txn, from, to);
    return etcd_txn_commit(txn, err) < 0 ? -1 : 0;
}

int seed_ask(struct seed *seed, struct etcd *etcd, const struct journal *journal, int64_t lease,
             struct allot_err *err)
{
    struct etcd_key earlier = etcd_key("seed/%" PRId64 "/", lease);
    char *path;
    int fd;

    seed_end(seed);
    if (delete_range(etcd, earlier.text, etcd_key_after(earlier.text).text, err) < 0)
        return -1;
    path = copy_path(journal);
    store_remove(path);
    fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        err_sys(err, "cannot create %s", path);
    else
        *seed = (struct seed){ 1 + (int64_t)arc4random(), lease, .fd = fd };
    free(path);
    return fd < 0 ? -1 : 0;
}

static int take_values(struct seed *seed, const etcd_entryvec *values, const char *path,
                       struct allot_err *err)
{
    vec_foreach (value, values) {
        struct span bytes = { buf_text(&value->value), value->value.len };

        if (strcmp(value->key.text, next_key(seed).text) != 0 || !word_take(&bytes, &seed->size))
            continue;
        if (lseek(seed->fd, seed->done, SEEK_SET) < 0 ||
            fd_write_all(seed->fd, bytes.data, bytes.len) < 0)
            return err_sys(err, "cannot write %s", path);
        seed->done += (int64_t)bytes.len;
    }
    return 0;
}

int seed_receive(struct seed *seed, struct etcd *etcd, struct journal *journal,
                 struct allot_err *err)
{
    struct etcd_key folder = seed_folder(seed);
    char *path = copy_path(journal);
    etcd_entryvec values = { 0 };
    int rc = etcd_get(etcd, folder.text, etcd_key_after(folder.text).text,
                      (size_t)WAITING_VALUES_MAX * ETCD_VALUE_BYTES_MAX, &values, err);

    if (rc == 0)
        rc = take_values(seed, &values, path, err);
    if (rc == 0 && values.count > 0)
        rc = delete_range(etcd, folder.text, next_key(seed).text, err);
    if (rc == 0 && seed->size > 0 && seed->done >= seed->size) {
        rc = fsync(seed->fd) < 0 ? err_sys(err, "cannot write %s", path) : 0;
        seed_end(seed);
        if (rc == 0)
            rc = journal_replace(journal, path, err);
    }
    etcd_entries_free(&values);
    free(path);
    return rc;
}

static int begin_sending(struct seed *seed, const struct journal *journal, int64_t id,
                         int64_t lease, struct allot_err *err)
{
    char *path = copy_path(journal);
    int fd = -1;

    seed_end(seed);
    store_remove(path);
    if (store_backup(journal_path(journal), path, err) == 0 &&
        (fd = open(path, O_RDONLY | O_CLOEXEC)) < 0)
        err_sys(err, "cannot read %s", path);
    store_remove(path);
    free(path);
    if (fd >= 0)
        *seed = (struct seed){ id, lease, .size = lseek(fd, 0, SEEK_END), .fd = fd };
    return fd < 0 ? -1 : 0;
}

static int send_value(struct seed *seed, struct etcd *etcd, struct allot_err *err)
{
    struct buf value = { 0 };
    struct etcd_txn *txn;
    ssize_t got;

    word_put(&value, seed->size);
    got = pread(seed->fd, buf_reserve(&value, ETCD_VALUE_BYTES_MAX), ETCD_VALUE_BYTES_MAX,
                seed->done);
    if (got <= 0) {
        buf_free(&value);
        return err_sys(err, "cannot read the copy for the standby");
    }
    buf_commit(&value, (size_t)got);
    txn = etcd_txn_begin(etcd);
    etcd_txn_put(txn, next_key(seed).text, (struct span){ value.data, value.len }, seed->lease);
    buf_free(&value);
    if (etcd_txn_commit(txn, err) < 0)
        return -1;
    seed->done += got;
    return 0;
}

int seed_send(struct seed *seed, struct etcd *etcd, const struct journal *journal, int64_t id,
              int64_t lease, struct allot_err *err)
{
    int64_t waiting;

    if (seed->id != id && begin_sending(seed, journal, id, lease, err) < 0)
        return -1;
    waiting =
        etcd_count(etcd, seed_folder(seed).text, etcd_key_after(seed_folder(seed).text).text, err);
    for (; waiting >= 0 && waiting < WAITING_VALUES_MAX && seed->done < seed->size; waiting++) {
        if (send_value(seed, etcd, err) < 0)
            return -1;
    }
    return waiting < 0 ? -1 : 0;
}
