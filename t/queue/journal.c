#include "t/queue/scratch.h"

#include "store/journal.h"

static const char *const scripts[] = {
    "CREATE TABLE note (id INTEGER PRIMARY KEY, value, checksum INTEGER);" JOURNAL_MIGRATION(
        "note"),
};

static const struct store_schema schema = { "notebook", 7, scripts, ARRAY_SIZE(scripts) };
static struct allot_err err;

/* A leader whose log is in memory, and a copy of its file from the start. */
struct pair {
    struct journal *leader;
    struct journal *standby;
    struct journal_log log;
    struct buf entries;
    bool is_over;
};

static int check(void *pair, struct allot_err *why)
{
    return ((struct pair *)pair)->is_over ? err_set(why, "it is over") : 0;
}

static int append(void *self, const struct journal_position *from,
                  const struct journal_position *to, struct span entry, struct allot_err *why)
{
    struct pair *pair = self;

    (void)why;
    assert_int_equal(from->offset, pair->entries.len);
    buf_add(&pair->entries, entry.data, entry.len);
    assert_int_equal(to->offset, pair->entries.len);
    return 0;
}

static void abandon(void *pair, const char *why)
{
    (void)why;
    ((struct pair *)pair)->is_over = true;
}

static void pair_open(struct pair *pair)
{
    *pair = (struct pair){ .leader = journal_open("leader.db", &schema, &err),
                           .standby = journal_open("standby.db", &schema, &err),
                           .log = { pair, 4, SIZE_MAX, check, append, abandon } };
    assert_int_equal(store_backup("leader.db", "copy.db", &err), 0);
    assert_int_equal(journal_replace(pair->standby, "copy.db", &err), 0);
    journal_set_log(pair->leader, &pair->log);
}

static void pair_close(struct pair *pair)
{
    journal_close(pair->leader);
    journal_close(pair->standby);
    buf_free(&pair->entries);
}

static int commit(struct journal *journal, const char *sql, struct sql_arg value)
{
    struct batch *batch = batch_create();
    int rc;

    batch_add(batch, sql, SQL_ARGS(value));
    batch_add(batch, sql, SQL_ARGS(value));
    rc = journal_commit(journal, batch_bytes(batch), &err);
    batch_destroy(batch);
    return rc;
}

#define ADD_NOTE "INSERT INTO note VALUES (NULL, ?, NULL)"

static int64_t fingerprint(const struct journal *journal)
{
    struct store *reader = store_open_reader(journal_path(journal), &err);
    int64_t result = 0;

    assert_int_equal(
        store_query_int(reader,
                        "SELECT row_checksum(group_concat(checksum)) FROM"
                        " (SELECT checksum FROM note UNION SELECT checksum FROM journal)",
                        NULL, &result, &err),
        0);
    store_close(reader);
    return result;
}

static void add_notes(struct pair *pair)
{
    const struct sql_arg values[] = { sql_int(INT64_MIN), sql_real(-0.1),
                                      sql_text(NULL),     sql_text("it's"),
                                      sql_text(""),       sql_blob((struct span){ "a\0b", 3 }) };

    for (size_t i = 0; i < ARRAY_SIZE(values); i++)
        assert_int_equal(commit(pair->leader, ADD_NOTE, values[i]), 0);
}

UNIT_TEST(a_copy_that_replays_the_log_in_any_portions_ends_equal)
{
    struct rng rng = test_rng();
    struct pair pair;

    pair_open(&pair);
    add_notes(&pair);
    assert_int_equal(commit(pair.leader, "INSERT INTO note VALUES (99, ?, NULL)", sql_int(1)), -1);
    assert_int_equal(journal_commit(pair.leader, span_of(""), &err), 0);
    assert_int_equal(journal_position(pair.leader).number, 6);
    for (size_t end = 0; end < pair.entries.len;) {
        size_t start = (size_t)journal_position(pair.standby).offset;
        struct span entries;

        end += 1 + rng_below(&rng, pair.entries.len - end);
        entries = (struct span){ pair.entries.data + start, end - start };
        assert_int_equal(journal_replay(pair.standby, &entries, &err), 0);
        assert_ptr_equal(entries.data, pair.entries.data + journal_position(pair.standby).offset);
    }
    assert_int_equal(journal_position(pair.standby).epoch, 4);
    assert_int_equal(fingerprint(pair.standby), fingerprint(pair.leader));
    pair_close(&pair);
}

UNIT_TEST(a_copy_that_has_gone_its_own_way_takes_no_entry)
{
    struct pair pair;

    pair_open(&pair);
    add_notes(&pair);
    assert_int_equal(commit(pair.standby, ADD_NOTE, sql_int(1)), 0);
    assert_int_equal(
        journal_replay(pair.standby, &(struct span){ pair.entries.data, pair.entries.len }, &err),
        JOURNAL_DIVERGES);
    assert_int_equal(journal_position(pair.standby).number, 1);
    pair_close(&pair);
}

UNIT_TEST(a_batch_that_the_log_has_and_the_disk_refuses_ends_the_epoch_and_counts)
{
    struct pair pair;

    pair_open(&pair);
    limit_file_size(0);
    assert_int_equal(commit(pair.leader, ADD_NOTE, sql_int(1)), -1);
    limit_file_size(RLIM_INFINITY);
    assert_int_equal(journal_commit(pair.leader, span_of(""), &err), -1);
    assert_contains(err.text, "leader.db: it is over");
    assert_int_equal(
        journal_replay(pair.leader, &(struct span){ pair.entries.data, pair.entries.len }, &err),
        0);
    assert_int_equal(journal_position(pair.leader).number, 1);
    pair_close(&pair);
}

UNIT_TEST(a_batch_that_is_cut_or_garbled_is_never_read_past_its_end)
{
    struct store *store = store_open("notes.db", &schema, &err);
    struct batch *batch = batch_create();
    struct rng rng = test_rng();
    size_t malformed = 0;

    for (int i = 0; i < 3; i++)
        batch_add(batch, "SELECT ?, ?, ?", SQL_ARGS(sql_int(i), sql_text("text"), sql_text(NULL)));
    for (int i = 0; i < 5000; i++) {
        size_t len = 1 + rng_below(&rng, batch_bytes(batch).len);
        char *bytes = xmemdup(batch_bytes(batch).data, len);

        bytes[rng_below(&rng, len)] = (char)rng_below(&rng, 256);
        malformed += batch_run((struct span){ bytes, len }, store, &err) < 0 &&
                     strstr(err.text, "malformed") != NULL;
        free(bytes);
    }
    assert_true(malformed > 2500);
    batch_destroy(batch);
    store_close(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_copy_that_replays_the_log_in_any_portions_ends_equal),
        SCRATCH_TEST(a_copy_that_has_gone_its_own_way_takes_no_entry),
        SCRATCH_TEST(a_batch_that_the_log_has_and_the_disk_refuses_ends_the_epoch_and_counts),
        SCRATCH_TEST(a_batch_that_is_cut_or_garbled_is_never_read_past_its_end),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
