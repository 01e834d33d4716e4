#include "t/queue/scratch.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "store/writer.h"

static const char *const scripts[] = {
    "CREATE TABLE note (id INTEGER PRIMARY KEY, text TEXT)",
    "ALTER TABLE note ADD COLUMN stars INTEGER DEFAULT 3",
    "CREATE TABLE half (x); this is no SQL",
};

static struct allot_err err;

static struct store *open_version(size_t version)
{
    return store_open("notes.db", &(struct store_schema){ "notebook", 7, scripts, version }, &err);
}

static int64_t number(struct store *store, const char *sql)
{
    int64_t result = -1;

    assert_int_equal(store_query_int(store, sql, NULL, &result, &err), 0);
    return result;
}

#define ADD_NOTE "INSERT INTO note (text) VALUES (?)"

static void make_notes(size_t version)
{
    struct store *store = open_version(version);

    assert_int_equal(store_run(store,
                               "WITH n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 500)"
                               " INSERT INTO note (text) SELECT printf('%100d', i) FROM n",
                               NULL, &err),
                     0);
    store_close(store);
}

static void assert_refused_untouched(const struct store_schema *schema, const char *why)
{
    struct buf before = { 0 };
    struct buf after = { 0 };

    file_read("notes.db", SIZE_MAX, &before, NULL);
    assert_null(store_open("notes.db", schema, &err));
    assert_contains(err.text, "notes.db");
    assert_contains(err.text, why);
    file_read("notes.db", SIZE_MAX, &after, NULL);
    assert_int_equal(after.len, before.len);
    assert_memory_equal(after.data, before.data, before.len);
    buf_free(&before);
    buf_free(&after);
}

UNIT_TEST(an_older_file_is_migrated_and_stays_private)
{
    struct store *store;
    struct stat status;

    make_notes(1);
    store = open_version(2);
    assert_int_equal(number(store, "SELECT sum(stars) FROM note"), 1500);
    assert_int_equal(number(store, "PRAGMA user_version"), 2);
    stat("notes.db", &status);
    assert_int_equal(status.st_mode & ACCESSPERMS, 0600);
    store_close(store);
}

UNIT_TEST(a_migration_that_fails_changes_nothing)
{
    struct store *store;

    make_notes(1);
    assert_null(open_version(3));
    store = open_version(1);
    assert_non_null(store);
    assert_int_equal(number(store, "SELECT count(*) FROM sqlite_master"), 1);
    store_close(store);
}

UNIT_TEST(a_newer_foreign_or_damaged_file_is_refused_untouched)
{
    const struct store_schema current = { "notebook", 7, scripts, 2 };
    const off_t fifth_page = 16384;
    int fd;

    make_notes(2);
    assert_refused_untouched(&(struct store_schema){ "notebook", 7, scripts, 1 }, "newer release");
    assert_refused_untouched(&(struct store_schema){ "diary", 8, scripts, 2 }, "not Allot's diary");
    fd = open("notes.db", O_WRONLY);
    assert_int_equal(pwrite(fd, "scribbled over", 14, fifth_page), 14);
    assert_refused_untouched(&current, "is damaged");
    assert_int_equal(pwrite(fd, "scribbled over", 14, 0), 14);
    assert_refused_untouched(&current, "is damaged");
    assert_int_equal(ftruncate(fd, 0), 0);
    assert_int_equal(file_replace("notes.db-wal", span_of("commits"), 0600, NULL), 0);
    assert_refused_untouched(&current, "is damaged (it has only 0 bytes)");
    assert_int_equal(access("notes.db-wal", F_OK), 0);
    close(fd);
}

UNIT_TEST(a_backup_has_what_was_committed_and_overwrites_nothing)
{
    struct store *store = open_version(1);
    struct store *copy;

    store_run(store, ADD_NOTE, SQL_ARGS(sql_text("'); DROP TABLE note; --")), NULL);
    store_run(store, "BEGIN", NULL, NULL);
    store_run(store, ADD_NOTE, SQL_ARGS(sql_text("not yet")), NULL);
    assert_int_equal(store_backup("notes.db", "copy.db", &err), 0);
    assert_int_equal(store_backup("notes.db", "copy.db", &err), -1);
    copy = store_open_reader("copy.db", &err);
    assert_int_equal(number(copy, "SELECT count(*) FROM note"), 1);
    store_close(copy);
    store_close(store);
}

static void note_outcome(void *outcomes, const char *failure)
{
    buf_putc(outcomes, failure == NULL ? 'y' : 'n');
}

static void write_note(struct writer *writer, const char *text, enum batch_failure on_failure,
                       struct buf *outcomes)
{
    struct batch *batch = batch_create();

    batch_add(batch, ADD_NOTE, SQL_ARGS(sql_text(text)));
    writer_commit(writer, batch, on_failure, note_outcome, outcomes);
}

UNIT_TEST(after_a_full_disk_kept_batches_arrive_in_order_and_dropped_ones_never)
{
    struct writer *writer = writer_create(open_version(1));
    struct store *reader = store_open_reader("notes.db", &err);
    struct buf outcomes = { 0 };

    write_note(writer, "1", BATCH_DROP, &outcomes);
    writer_finish(writer);
    limit_file_size(0);
    write_note(writer, "2", BATCH_RETRY, &outcomes);
    write_note(writer, "9", BATCH_DROP, &outcomes);
    write_note(writer, "3", BATCH_RETRY, &outcomes);
    writer_finish(writer);
    writer_commit(writer, batch_create(), BATCH_RETRY, note_outcome, &outcomes);
    writer_finish(writer);
    limit_file_size(RLIM_INFINITY);
    write_note(writer, "4", BATCH_DROP, &outcomes);
    writer_finish(writer);
    assert_string_equal(buf_text(&outcomes), "ynnnny");
    assert_int_equal(number(reader, "SELECT group_concat(text, '') FROM note"), 1234);
    store_close(reader);
    writer_destroy(writer);
    buf_free(&outcomes);
}

UNIT_TEST(a_batch_that_fails_does_not_fail_its_neighbours)
{
    struct writer *writer = writer_create(open_version(1));
    struct store *reader = store_open_reader("notes.db", &err);
    struct batch *clash = batch_create();
    struct buf outcomes = { 0 };

    batch_add(clash, ADD_NOTE, SQL_ARGS(sql_text("8")));
    batch_add(clash, "INSERT INTO note VALUES (1, '9')", NULL);
    write_note(writer, "1", BATCH_DROP, &outcomes); /* the rest wait for it together */
    write_note(writer, "2", BATCH_RETRY, &outcomes);
    writer_commit(writer, clash, BATCH_DROP, note_outcome, &outcomes);
    write_note(writer, "3", BATCH_DROP, &outcomes);
    writer_finish(writer);
    assert_string_equal(buf_text(&outcomes), "yyny");
    assert_int_equal(number(reader, "SELECT group_concat(text, '') FROM note"), 123);
    store_close(reader);
    writer_destroy(writer);
    buf_free(&outcomes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(an_older_file_is_migrated_and_stays_private),
        SCRATCH_TEST(a_migration_that_fails_changes_nothing),
        SCRATCH_TEST(a_newer_foreign_or_damaged_file_is_refused_untouched),
        SCRATCH_TEST(a_backup_has_what_was_committed_and_overwrites_nothing),
        SCRATCH_TEST(after_a_full_disk_kept_batches_arrive_in_order_and_dropped_ones_never),
        SCRATCH_TEST(a_batch_that_fails_does_not_fail_its_neighbours),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
