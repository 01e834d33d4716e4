#include "allotd/htcondor/ccb/reconnect_records.h"

#include <bsd/string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/log.h"
#include "base/map.h"
#include "proto/address.h"
#include "proto/cedar/crypto.h"
#include "store/writer.h"

enum {
    APPLICATION_ID = 0x416c4362, /* "AlCb" */
    RECORDS_MAX = 1000000,
    IMPORT_BYTES_MAX = 128 << 20,
    COOKIE_BYTES = 16,
    /*
     * A run's ids start at the time multiplied by this, which is more than can register in a
     * second. So they differ from those of a run whose records were lost, and from a
     * condor_collector's.
     */
    IDS_PER_SECOND = 100000,
};

static const char *const migrations[] = {
    "CREATE TABLE target (id INTEGER PRIMARY KEY, cookie TEXT NOT NULL, address TEXT NOT NULL)",
};

static const struct store_schema schema = { "table of CCB targets", APPLICATION_ID, migrations,
                                            ARRAY_SIZE(migrations) };

struct reconnect_records {
    struct map by_id; /* in decimal; the one unseen for longest first */
    int64_t next_id;
    struct writer *writer; /* NULL if there is no file */
    struct batch *changes; /* NULL if there are none */
};

static void note_change(struct reconnect_records *records, const char *sql,
                        const struct sql_arg *args)
{
    if (records->writer == NULL)
        return;
    if (records->changes == NULL)
        records->changes = batch_create();
    batch_add(records->changes, sql, args);
}

static void drop_oldest(struct reconnect_records *records)
{
    struct reconnect_record *record = map_remove(&records->by_id, records->by_id.first->key);

    note_change(records, "DELETE FROM target WHERE id = ?", SQL_ARGS(sql_int(record->id)));
    free(record);
}

static const struct reconnect_record *put_record(struct reconnect_records *records, int64_t id,
                                                 const char *cookie, const char *address)
{
    struct reconnect_record *record = xmalloc(sizeof(*record));
    char *key = xasprintf("%lld", (long long)id);

    *record = (struct reconnect_record){ .id = id, .seen_at = clock_steady() };
    strlcpy(record->cookie, cookie, sizeof(record->cookie));
    strlcpy(record->address, address, sizeof(record->address));
    free(map_remove(&records->by_id, key));
    if (map_count(&records->by_id) >= RECORDS_MAX)
        drop_oldest(records);
    map_put(&records->by_id, key, record);
    if (id >= records->next_id && id < INT64_MAX / 2)
        records->next_id = id + 1;
    note_change(records, "INSERT OR REPLACE INTO target VALUES (?, ?, ?)",
                SQL_ARGS(sql_int(id), sql_text(record->cookie), sql_text(record->address)));
    free(key);
    return record;
}

static int load_row(void *records, struct row *row, struct allot_err *err)
{
    (void)err;
    put_record(records, row_int(row, 0), row_text(row, 1), row_text(row, 2));
    return 0;
}

struct reconnect_records *reconnect_records_open(const char *path, struct event_base *events)
{
    struct reconnect_records *records = xcalloc(1, sizeof(*records));
    struct allot_err err;
    struct store *file = store_open(path, &schema, &err);

    records->next_id = clock_epoch() * IDS_PER_SECOND;
    if (file == NULL || store_query(file, "SELECT id, cookie, address FROM target", NULL, load_row,
                                    records, &err) < 0) {
        log_error("CCB's targets will not keep their ids across a restart: %s", err.text);
        store_close(file);
        return records;
    }
    records->writer = writer_create(file);
    writer_attach(records->writer, events);
    return records;
}

static void on_saved(void *context, const char *failure)
{
    (void)context;
    if (failure != NULL)
        log_warning("some of CCB's targets will not keep their ids across a restart: %s", failure);
}

void reconnect_records_save(struct reconnect_records *records)
{
    if (records->changes != NULL)
        writer_commit(records->writer, records->changes, BATCH_DROP, on_saved, NULL);
    records->changes = NULL;
}

void reconnect_records_close(struct reconnect_records *records)
{
    if (records == NULL)
        return;
    reconnect_records_save(records);
    writer_destroy(records->writer);
    map_free(&records->by_id, free);
    free(records);
}

static bool import_line(struct reconnect_records *records, struct span line)
{
    char *text = span_dup(line);
    strvec words = text_split(text, " \t");
    int64_t id = 0;
    bool is_record = words.count == 3 && address_is_numeric(words.items[0]) &&
                     text_to_int(words.items[1], &id) && id >= 0 &&
                     strlen(words.items[2]) < sizeof(((struct reconnect_record *)0)->cookie);
    bool is_blank = words.count == 0;

    if (is_record)
        put_record(records, id, words.items[2], words.items[0]);
    strvec_free(&words);
    free(text);
    return is_record || is_blank;
}

int reconnect_records_import(struct reconnect_records *records, const char *path,
                             struct allot_err *err)
{
    struct buf text = { 0 };
    int rc = file_read_text(path, IMPORT_BYTES_MAX, &text, err);
    struct span rest = span_of(rc == 0 ? buf_text(&text) : ""), line;

    for (size_t number = 1; span_next_line(&rest, &line); number++) {
        if (!import_line(records, line) && rc == 0)
            rc = err_set(err, "%s:%zu: expected ADDRESS ID COOKIE", path, number);
    }
    buf_free(&text);
    return rc;
}

const struct reconnect_record *reconnect_records_find(const struct reconnect_records *records,
                                                      const char *id)
{
    return map_get(&records->by_id, id);
}

const struct reconnect_record *reconnect_records_add(struct reconnect_records *records,
                                                     const char *address)
{
    const struct reconnect_record *record;
    struct buf cookie = { 0 };

    random_hex(&cookie, COOKIE_BYTES);
    record = put_record(records, records->next_id++, cookie.data, address);
    buf_free(&cookie);
    return record;
}

void reconnect_records_touch(struct reconnect_records *records, const char *id)
{
    struct reconnect_record *record = map_remove(&records->by_id, id);

    if (record == NULL)
        return;
    record->seen_at = clock_steady();
    map_put(&records->by_id, id, record);
}

void reconnect_records_expire(struct reconnect_records *records, double unseen_since)
{
    while (records->by_id.first != NULL &&
           ((struct reconnect_record *)records->by_id.first->value)->seen_at < unseen_since)
        drop_oldest(records);
}

size_t reconnect_records_count(const struct reconnect_records *records)
{
    return map_count(&records->by_id);
}
