#include "accountant/ledger_file.h"

#include <inttypes.h>

#include "accountant/buckets.h"
#include "accountant/run_time_rows.h"

static const char *const migrations[] = {
    /* began is the earliest time that was charged, or NULL. */
    "CREATE TABLE clock (now INTEGER NOT NULL, began INTEGER);"
    "INSERT INTO clock VALUES (0, NULL);"

    /* real_priority is as of saved_at. held_* and rate_* are being charged. */
    "CREATE TABLE account ("
    "  is_group INTEGER NOT NULL, name TEXT NOT NULL, parent TEXT NOT NULL,"
    "  saved_at INTEGER, first_used INTEGER, last_used INTEGER, paused INTEGER,"
    "  real_priority REAL, factor REAL, floor REAL, ceiling REAL, debt REAL,"
    "  weight_seconds REAL, slot_seconds REAL,"
    "  held_weight REAL, held_cores REAL, held_benchmark REAL, held_slots REAL,"
    "  rate_weight REAL, rate_cores REAL, rate_benchmark REAL,"
    "  rate_pledged REAL, rate_owed REAL, rate_delivered REAL,"
    "  PRIMARY KEY (is_group, name)) WITHOUT ROWID;"

    /* A submitter that moves to another group becomes another holder. */
    "CREATE TABLE holder ("
    "  id INTEGER PRIMARY KEY, is_group INTEGER NOT NULL, name TEXT NOT NULL,"
    "  parent TEXT NOT NULL, UNIQUE (is_group, name, parent));"

    /* Sums over the seconds from start to start + span. */
    "CREATE TABLE usage ("
    "  span INTEGER NOT NULL, start INTEGER NOT NULL, holder INTEGER NOT NULL,"
    "  weight REAL, cores REAL, benchmark REAL, pledged REAL, owed REAL, delivered REAL,"
    "  PRIMARY KEY (span, start, holder)) WITHOUT ROWID;",

    "ALTER TABLE account ADD COLUMN held_gpus REAL NOT NULL DEFAULT 0;"
    "ALTER TABLE account ADD COLUMN rate_gpus REAL NOT NULL DEFAULT 0;"
    "ALTER TABLE usage ADD COLUMN gpus REAL NOT NULL DEFAULT 0;",

    "ALTER TABLE clock ADD COLUMN checksum INTEGER;"
    "ALTER TABLE account ADD COLUMN checksum INTEGER;"
    "ALTER TABLE holder ADD COLUMN checksum INTEGER;"
    "ALTER TABLE usage ADD COLUMN checksum INTEGER;",

    /* A histogram of pool/run_times.h, at its place among its submitter's. */
    "CREATE TABLE run_time ("
    "  submitter TEXT NOT NULL, place INTEGER NOT NULL, serial INTEGER NOT NULL,"
    "  cores INTEGER, memory_class INTEGER, stated_class INTEGER, weights TEXT NOT NULL,"
    "  checksum INTEGER, PRIMARY KEY (submitter, place)) WITHOUT ROWID;",

    JOURNAL_MIGRATION("account"),
};

const struct store_schema ledger_schema = {
    .name = "ledger",
    .application_id = 0x416c4c67, /* "AlLg" */
    .migrations = migrations,
    .version = ARRAY_SIZE(migrations),
};

/* The columns of `account`. The reals follow, as `account_reals` lists them. */
enum {
    COLUMN_IS_GROUP,
    COLUMN_NAME,
    COLUMN_PARENT,
    COLUMN_SAVED_AT,
    COLUMN_FIRST_USED,
    COLUMN_LAST_USED,
    COLUMN_PAUSED,
    COLUMN_FIRST_REAL,
};

#define AT(member) offsetof(struct ledger_entry, member)

static const size_t account_reals[] = {
    AT(account.real_priority),
    AT(account.factor),
    AT(account.floor),
    AT(account.ceiling),
    AT(standing.debt),
    AT(weight_seconds),
    AT(slot_seconds),
    AT(held.weight),
    AT(held.cores),
    AT(held.benchmark),
    AT(held.slots),
    AT(rate.weight),
    AT(rate.cores),
    AT(rate.benchmark),
    AT(rate.pledged),
    AT(rate.owed),
    AT(rate.delivered),
    AT(held.gpus),
    AT(rate.gpus),
};

#define ADD_ON_CONFLICT                                                                            \
    " ON CONFLICT (span, start, holder) DO UPDATE SET weight = weight + excluded.weight,"          \
    " cores = cores + excluded.cores, benchmark = benchmark + excluded.benchmark,"                 \
    " pledged = pledged + excluded.pledged, owed = owed + excluded.owed,"                          \
    " delivered = delivered + excluded.delivered, gpus = gpus + excluded.gpus"

/* Usage that waits to be added to one row of the file. */
struct bucket {
    int64_t span;
    int64_t start;
    bool is_group;
    const char *parent; /* groups' entries last as long as the ledger */
    struct usage sum;
    char name[];
};

struct ledger_file {
    struct ledger *ledger;
    struct writer *writer;
    struct map buckets;
    int64_t earliest; /* that any of the buckets was charged for */
    strvec forgotten;
    int64_t rolled_up_hour;
    int64_t saved_run_times; /* their serial */
};

static double *real_at(struct ledger_entry *entry, size_t index)
{
    return (double *)((char *)entry + account_reals[index]);
}

static const char *parent_name(const struct ledger_entry *entry)
{
    return entry->group != NULL ? entry->group->name : "";
}

static struct bucket *find_bucket(struct ledger_file *file, const struct ledger_entry *entry,
                                  int64_t span, int64_t start)
{
    char *key = xasprintf("%" PRId64 " %" PRId64 " %d %s %s", span, start, entry->is_group,
                          parent_name(entry), entry->name);
    struct map_entry *item = map_entry(&file->buckets, key);
    size_t name_size = strlen(entry->name) + 1;

    free(key);
    if (item->value == NULL) {
        struct bucket *bucket = xcalloc(1, sizeof(*bucket) + name_size);

        bucket->span = span;
        bucket->start = start;
        bucket->is_group = entry->is_group;
        bucket->parent = parent_name(entry);
        memcpy(bucket->name, entry->name, name_size);
        item->value = bucket;
    }
    return item->value;
}

/* Takes the widest buckets that the time fills, so that a week costs few more rows than an hour. */
static void take_charge(void *context, const struct ledger_entry *entry, const struct usage *rate,
                        int64_t from, int64_t to)
{
    struct ledger_file *file = context;

    if (map_count(&file->buckets) == 0 || from < file->earliest)
        file->earliest = from;
    while (from < to) {
        int64_t span = bucket_tiers[0].span_s, start, end;

        for (size_t i = 1; i < BUCKET_TIERS; i++) {
            if (from % bucket_tiers[i].span_s == 0 && to - from >= bucket_tiers[i].span_s)
                span = bucket_tiers[i].span_s;
        }
        start = from - from % span;
        end = start + span < to ? start + span : to;
        usage_add(&find_bucket(file, entry, span, start)->sum, rate, (double)(end - from));
        from = end;
    }
}

static void take_forgotten(void *context, const char *submitter)
{
    struct ledger_file *file = context;

    vec_push(&file->forgotten, xstrdup(submitter));
}

/* A group's name starts with its parent's, and so is longer: links that pass this hold no loop. */
static bool may_be_parent(const char *parent, const struct ledger_entry *entry)
{
    return parent[0] != '\0' && entry->group != NULL &&
           (!entry->is_group || strlen(parent) < strlen(entry->name));
}

static int load_account(void *context, struct row *row, struct allot_err *err)
{
    struct ledger *ledger = context;
    struct ledger_entry *entry =
        ledger_enter(ledger, row_text(row, COLUMN_NAME), row_int(row, COLUMN_IS_GROUP) != 0);

    (void)err;
    if (may_be_parent(row_text(row, COLUMN_PARENT), entry))
        entry->group = ledger_enter(ledger, row_text(row, COLUMN_PARENT), true);
    entry->first_used = row_int(row, COLUMN_FIRST_USED);
    entry->last_used = row_int(row, COLUMN_LAST_USED);
    entry->standing.paused = row_int(row, COLUMN_PAUSED) != 0;
    for (size_t i = 0; i < ARRAY_SIZE(account_reals); i++)
        *real_at(entry, i) = row_real(row, COLUMN_FIRST_REAL + (int)i);
    entry->account.real_priority = ledger_decayed(
        ledger, entry->account.real_priority, ledger_clock(ledger) - row_int(row, COLUMN_SAVED_AT));
    return 0;
}

static int load(struct store *store, struct ledger *ledger, struct allot_err *err)
{
    int64_t saved_at = 0;

    if (store_query_int(store, "SELECT now FROM clock", NULL, &saved_at, err) < 0)
        return -1;
    ledger_set_clock(ledger, saved_at);
    if (run_time_rows_load(store, ledger_run_times(ledger), err) < 0)
        return -1;
    return store_query(store, "SELECT * FROM account", NULL, load_account, ledger, err);
}

struct ledger_file *ledger_file_open(struct journal *journal, struct ledger *ledger, int64_t now,
                                     struct allot_err *err)
{
    struct store *reader = store_open_reader(journal_path(journal), err);
    int rc = reader != NULL ? load(reader, ledger, err) : -1;
    struct ledger_file *file;

    store_close(reader);
    if (rc < 0)
        return NULL;
    file = xcalloc(1, sizeof(*file));
    file->ledger = ledger;
    file->saved_run_times = ledger_run_times(ledger)->serial;
    file->writer = writer_create_for_journal(journal);
    ledger_listen(ledger, (struct ledger_listener){ take_charge, take_forgotten, file });
    if (now - LEDGER_ABSENCE_CHARGED_S > ledger_clock(ledger)) {
        ledger_advance(ledger, ledger_clock(ledger) + LEDGER_ABSENCE_CHARGED_S);
        ledger_release_all(ledger);
    }
    ledger_advance(ledger, now);
    ledger_set_clock(ledger, now);
    return file;
}

void ledger_file_close(struct ledger_file *file)
{
    if (file == NULL)
        return;
    writer_destroy(file->writer);
    ledger_listen(file->ledger, (struct ledger_listener){ 0 });
    map_free(&file->buckets, free);
    strvec_free(&file->forgotten);
    free(file);
}

struct store *ledger_file_open_reader(const char *path, struct allot_err *err)
{
    struct store *store = store_open_reader(path, err);
    int64_t kind = 0, version = 0;

    if (store != NULL && store_query_int(store, "PRAGMA application_id", NULL, &kind, err) == 0 &&
        store_query_int(store, "PRAGMA user_version", NULL, &version, err) == 0) {
        if (kind == ledger_schema.application_id && version >= 1 &&
            version <= (int64_t)ledger_schema.version)
            return store;
        err_set(err, "%s is not a ledger of version %zu or below", path, ledger_schema.version);
    }
    store_close(store);
    return NULL;
}

static void save_account(struct batch *batch, struct ledger_entry *entry, int64_t now)
{
    struct sql_arg args[COLUMN_FIRST_REAL + ARRAY_SIZE(account_reals) + 1] = {
        [COLUMN_IS_GROUP] = sql_int(entry->is_group),
        [COLUMN_NAME] = sql_text(entry->name),
        [COLUMN_PARENT] = sql_text(parent_name(entry)),
        [COLUMN_SAVED_AT] = sql_int(now),
        [COLUMN_FIRST_USED] = sql_int(entry->first_used),
        [COLUMN_LAST_USED] = sql_int(entry->last_used),
        [COLUMN_PAUSED] = sql_int(entry->standing.paused),
    };

    if (!entry->unsaved)
        return;
    for (size_t i = 0; i < ARRAY_SIZE(account_reals); i++)
        args[COLUMN_FIRST_REAL + i] = sql_real(*real_at(entry, i));
    batch_add(
        batch,
        "REPLACE INTO account VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,?,NULL)",
        args);
    entry->unsaved = false;
}

static void save_bucket(struct batch *batch, const struct bucket *bucket)
{
    const struct usage *sum = &bucket->sum;

    batch_add(
        batch, "INSERT OR IGNORE INTO holder (is_group, name, parent) VALUES (?, ?, ?)",
        SQL_ARGS(sql_int(bucket->is_group), sql_text(bucket->name), sql_text(bucket->parent)));
    batch_add(batch,
              "INSERT INTO usage SELECT ?, ?, id, ?, ?, ?, ?, ?, ?, ?, NULL FROM holder"
              " WHERE is_group = ? AND name = ? AND parent = ?" ADD_ON_CONFLICT,
              SQL_ARGS(sql_int(bucket->span), sql_int(bucket->start), sql_real(sum->weight),
                       sql_real(sum->cores), sql_real(sum->benchmark), sql_real(sum->pledged),
                       sql_real(sum->owed), sql_real(sum->delivered), sql_real(sum->gpus),
                       sql_int(bucket->is_group), sql_text(bucket->name),
                       sql_text(bucket->parent)));
}

static void roll_up(struct batch *batch, int64_t now)
{
    for (size_t i = 0; i + 1 < BUCKET_TIERS; i++) {
        int64_t span = bucket_tiers[i].span_s, wider = bucket_tiers[i + 1].span_s;
        int64_t before = (now - bucket_tiers[i].kept_s) / wider * wider;

        batch_add(batch,
                  "INSERT INTO usage SELECT ?3, start - start % ?3, holder, sum(weight),"
                  " sum(cores), sum(benchmark), sum(pledged), sum(owed), sum(delivered),"
                  " sum(gpus), NULL FROM usage WHERE span = ?1 AND start < ?2 GROUP BY 2, "
                  "3" ADD_ON_CONFLICT,
                  SQL_ARGS(sql_int(span), sql_int(before), sql_int(wider)));
        batch_add(batch, "DELETE FROM usage WHERE span = ? AND start < ?",
                  SQL_ARGS(sql_int(span), sql_int(before)));
    }
}

void ledger_file_save(struct ledger_file *file, batch_done *done, void *context)
{
    struct batch *batch = batch_create();
    int64_t now = ledger_clock(file->ledger);

    batch_add(batch, "UPDATE clock SET now = ?", SQL_ARGS(sql_int(now)));
    if (map_count(&file->buckets) > 0)
        batch_add(batch, "UPDATE clock SET began = min(coalesce(began, ?1), ?1)",
                  SQL_ARGS(sql_int(file->earliest)));
    vec_foreach (name, &file->forgotten)
        batch_add(batch, "DELETE FROM account WHERE is_group = 0 AND name = ?",
                  SQL_ARGS(sql_text(*name)));
    map_foreach (item, ledger_groups(file->ledger))
        save_account(batch, item->value, now);
    map_foreach (item, ledger_submitters(file->ledger))
        save_account(batch, item->value, now);
    map_foreach (item, &file->buckets)
        save_bucket(batch, item->value);
    /* It cannot be undone, so not by a clock that may be ahead for a moment. */
    if (now / HOUR_S != file->rolled_up_hour && ledger_clock_age(file->ledger) >= HOUR_S) {
        roll_up(batch, now);
        file->rolled_up_hour = now / HOUR_S;
    }
    run_time_rows_save(batch, ledger_run_times(file->ledger), file->saved_run_times);
    file->saved_run_times = ledger_run_times(file->ledger)->serial;
    strvec_free(&file->forgotten);
    map_free(&file->buckets, free);
    writer_commit(file->writer, batch, BATCH_RETRY, done, context);
}

struct writer *ledger_file_writer(const struct ledger_file *file)
{
    return file->writer;
}
