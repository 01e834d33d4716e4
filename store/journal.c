#include "store/journal.h"

#include <bsd/stdlib.h>
#include <zlib.h>

#include "store/words.h"

/* The words before an entry's batch. That is deflated: the jobs of a submit are much alike. */
enum {
    HEADER_DEFLATED_BYTES,
    HEADER_BATCH_BYTES,
    HEADER_VERSION,
    HEADER_PREVIOUS_STAMP,
    HEADER_STAMP,
    HEADER_EPOCH,
    HEADER_WORDS,
};

struct journal {
    char *path;
    const struct store_schema *schema;
    struct store *store; /* NULL if it could not be opened again after a replacement */
    struct journal_position position;
    const struct journal_log *log;
};

static int take_position(void *position, struct row *row, struct allot_err *err)
{
    (void)err;
    *(struct journal_position *)position = (struct journal_position){
        row_int(row, 0), row_int(row, 1), row_int(row, 2), row_int(row, 3), row_int(row, 4),
    };
    return 0;
}

static int open_store(struct journal *journal, struct allot_err *err)
{
    journal->position = (struct journal_position){ 0 };
    journal->store = store_open(journal->path, journal->schema, err);
    if (journal->store == NULL)
        return -1;
    return store_query(journal->store, "SELECT origin, number, offset, epoch, stamp FROM journal",
                       NULL, take_position, &journal->position, err);
}

struct journal *journal_open(const char *path, const struct store_schema *schema,
                             struct allot_err *err)
{
    struct journal *journal = xmalloc(sizeof(*journal));

    *journal = (struct journal){ .path = xstrdup(path), .schema = schema };
    if (open_store(journal, err) == 0)
        return journal;
    journal_close(journal);
    return NULL;
}

void journal_close(struct journal *journal)
{
    if (journal == NULL)
        return;
    store_close(journal->store);
    free(journal->path);
    free(journal);
}

const char *journal_path(const struct journal *journal)
{
    return journal->path;
}

int64_t journal_version(const struct journal *journal)
{
    return (int64_t)journal->schema->version;
}

struct journal_position journal_position(const struct journal *journal)
{
    return journal->position;
}

void journal_set_log(struct journal *journal, const struct journal_log *log)
{
    journal->log = log;
}

int64_t journal_epoch(const struct journal *journal)
{
    return journal->log != NULL ? journal->log->epoch : 0;
}

size_t journal_batch_bytes_max(const struct journal *journal)
{
    return journal->log != NULL ? journal->log->batch_bytes_max : SIZE_MAX;
}

int journal_check(const struct journal *journal, struct allot_err *err)
{
    if (journal->log == NULL || journal->log->check(journal->log->self, err) == 0)
        return 0;
    return err_prefix(err, "%s", journal->path);
}

void journal_abandon(struct journal *journal, const char *why)
{
    if (journal->log != NULL)
        journal->log->abandon(journal->log->self, why);
}

/* One transaction, which takes the file to `to`. */
struct journal_step {
    struct journal *journal;
    struct span bytes;
    struct journal_position to;
    bool has_reached_log;
    bool diverges;
};

static int write_position(struct store *store, const struct journal_position *to,
                          struct allot_err *err)
{
    return store_run(
        store, "UPDATE journal SET number = ?, offset = ?, epoch = ?, stamp = ?",
        SQL_ARGS(sql_int(to->number), sql_int(to->offset), sql_int(to->epoch), sql_int(to->stamp)),
        err);
}

static void make_entry(const struct journal_step *step, struct buf *entry)
{
    uLongf len = compressBound(step->bytes.len);
    Bytef *deflated = xmalloc(len);
    int64_t header[HEADER_WORDS] = {
        [HEADER_BATCH_BYTES] = (int64_t)step->bytes.len,
        [HEADER_VERSION] = journal_version(step->journal),
        [HEADER_PREVIOUS_STAMP] = step->journal->position.stamp,
        [HEADER_STAMP] = step->to.stamp,
        [HEADER_EPOCH] = step->to.epoch,
    };

    /* With this much room, it can only lack memory. */
    if (compress2(deflated, &len, (const Bytef *)step->bytes.data, step->bytes.len, Z_BEST_SPEED) !=
        Z_OK)
        must_alloc(NULL);
    header[HEADER_DEFLATED_BYTES] = (int64_t)len;
    for (size_t i = 0; i < HEADER_WORDS; i++)
        word_put(entry, header[i]);
    buf_add(entry, deflated, len);
    free(deflated);
}

static int append_entry(struct journal_step *step, struct allot_err *err)
{
    const struct journal *journal = step->journal;
    struct buf entry = { 0 };
    int rc;

    make_entry(step, &entry);
    step->to.offset += (int64_t)entry.len;
    step->has_reached_log = true;
    rc = journal->log->append(journal->log->self, &journal->position, &step->to,
                              (struct span){ entry.data, entry.len }, err);
    buf_free(&entry);
    return rc < 0 ? err_prefix(err, "%s", journal->path) : 0;
}

static int run_batch(void *context, struct store *store, struct allot_err *err)
{
    struct journal_step *step = context;

    if (batch_run(step->bytes, store, err) < 0 ||
        (step->journal->log != NULL && append_entry(step, err) < 0))
        return -1;
    return write_position(store, &step->to, err);
}

int journal_commit(struct journal *journal, struct span batch, struct allot_err *err)
{
    struct journal_step step = { journal, batch, .to = journal->position };

    if (journal_check(journal, err) < 0)
        return -1;
    if (batch.len == 0)
        return 0;
    step.to.number++;
    step.to.epoch = journal_epoch(journal);
    arc4random_buf(&step.to.stamp, sizeof(step.to.stamp));
    if (store_transact(journal->store, run_batch, &step, err) == 0) {
        journal->position = step.to;
        return 0;
    }
    if (step.has_reached_log)
        journal_abandon(journal, err->text);
    return -1;
}

static bool take_header(struct span *rest, int64_t header[HEADER_WORDS])
{
    for (size_t i = 0; i < HEADER_WORDS; i++) {
        if (!word_take(rest, &header[i]))
            return false;
    }
    return true;
}

static int run_deflated(struct span deflated, int64_t batch_bytes, struct store *store,
                        struct allot_err *err)
{
    struct buf batch = { 0 };
    uLongf len = (uLongf)batch_bytes;
    char *room = len <= UINT32_MAX ? buf_try_reserve(&batch, len) : NULL;
    int rc;

    if (room == NULL ||
        uncompress((Bytef *)room, &len, (const Bytef *)deflated.data, deflated.len) != Z_OK)
        rc = err_set(err, "%s: an entry of its journal cannot be inflated", store_path(store));
    else
        rc = batch_run((struct span){ room, len }, store, err);
    buf_free(&batch);
    return rc;
}

static int run_entries(void *context, struct store *store, struct allot_err *err)
{
    struct journal_step *step = context;
    struct span rest = step->bytes;
    int64_t header[HEADER_WORDS];

    while (take_header(&rest, header)) {
        struct span batch = { rest.data, (size_t)header[HEADER_DEFLATED_BYTES] };

        step->diverges = header[HEADER_PREVIOUS_STAMP] != step->to.stamp ||
                         header[HEADER_VERSION] != journal_version(step->journal);
        if (step->diverges)
            return err_set(err, "the journal does not continue %s", store_path(store));
        if (batch.len > rest.len)
            break;
        if (run_deflated(batch, header[HEADER_BATCH_BYTES], store, err) < 0)
            return -1;
        rest = span_after(rest, batch.len);
        step->to.number++;
        step->to.offset += rest.data - step->bytes.data;
        step->to.epoch = header[HEADER_EPOCH];
        step->to.stamp = header[HEADER_STAMP];
        step->bytes = rest;
    }
    return write_position(store, &step->to, err);
}

int journal_replay(struct journal *journal, struct span *entries, struct allot_err *err)
{
    struct journal_step step = { journal, *entries, .to = journal->position };

    if (journal->store == NULL)
        return JOURNAL_DIVERGES;
    if (store_transact(journal->store, run_entries, &step, err) < 0)
        return step.diverges ? JOURNAL_DIVERGES : -1;
    journal->position = step.to;
    *entries = step.bytes;
    return 0;
}

int journal_replace(struct journal *journal, const char *copy, struct allot_err *err)
{
    struct store *checked = store_open(copy, journal->schema, err);
    char *kept;
    int rc = 0;

    if (checked == NULL)
        return -1;
    store_close(checked);
    store_close(journal->store);
    kept = xasprintf("%s.replaced", journal->path);
    if (journal->position.number > 0)
        rc = store_move(journal->path, kept, err);
    free(kept);
    if (rc == 0)
        rc = store_move(copy, journal->path, err);
    return open_store(journal, rc == 0 ? err : NULL) < 0 ? -1 : rc;
}
