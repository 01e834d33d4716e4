#include "store/checksums.h"

#include <endian.h>
#include <sqlite3.h>
#include <string.h>
#include <xxhash.h>

#include "base/buf.h"

/* The result is stored, so this can never change. */
static uint64_t add_value(uint64_t checksum, sqlite3_value *value)
{
    int type = sqlite3_value_type(value);
    uint64_t seed = checksum + (uint64_t)type;
    uint64_t word = 0;

    if (type == SQLITE_TEXT || type == SQLITE_BLOB) {
        const void *bytes = sqlite3_value_blob(value);

        return XXH3_64bits_withSeed(bytes, (size_t)sqlite3_value_bytes(value), seed);
    }
    if (type == SQLITE_FLOAT)
        memcpy(&word, &(double){ sqlite3_value_double(value) }, sizeof(word));
    else
        word = (uint64_t)sqlite3_value_int64(value);
    word = htole64(word);
    return XXH3_64bits_withSeed(&word, sizeof(word), seed);
}

static int64_t checksum_of(int count, sqlite3_value **values)
{
    uint64_t checksum = 0;

    for (int i = 0; i < count; i++)
        checksum = add_value(checksum, values[i]);
    return (int64_t)checksum;
}

static void row_checksum(sqlite3_context *call, int count, sqlite3_value **values)
{
    sqlite3_result_int64(call, checksum_of(count, values));
}

static void require_intact(sqlite3_context *call, int count, sqlite3_value **values)
{
    if (sqlite3_value_type(values[0]) == SQLITE_NULL ||
        sqlite3_value_int64(values[0]) == checksum_of(count - 1, values + 1)) {
        sqlite3_result_int(call, 1);
    } else {
        sqlite3_result_error(call, "a row does not match its checksum", -1);
        sqlite3_result_error_code(call, SQLITE_CORRUPT);
    }
}

int checksums_define(struct sqlite3 *db)
{
    int rc = sqlite3_create_function(db, "row_checksum", -1, SQLITE_UTF8, NULL, row_checksum, NULL,
                                     NULL);

    if (rc != SQLITE_OK)
        return rc;
    return sqlite3_create_function(db, "require_intact", -1, SQLITE_UTF8, NULL, require_intact,
                                   NULL, NULL);
}

/* A table with checksums, as pieces of SQL. */
struct checked_table {
    char *name;
    struct buf columns; /* all but the checksum */
    strvec key;
};

typedef VEC(struct checked_table) checked_tablevec;
typedef int table_visitor(struct store *store, const struct checked_table *table,
                          struct allot_err *err);

static int take_column(void *context, struct row *row, struct allot_err *err)
{
    checked_tablevec *tables = context;
    struct checked_table *table;

    (void)err;
    if (tables->count == 0 || strcmp(vec_last(tables).name, row_text(row, 0)) != 0)
        vec_push(tables, (struct checked_table){ .name = xstrdup(row_text(row, 0)) });
    table = &vec_last(tables);
    buf_printf(&table->columns, "%s%s", table->columns.len > 0 ? ", " : "", row_text(row, 1));
    if (row_int(row, 2) > 0)
        vec_push(&table->key, xstrdup(row_text(row, 1)));
    return 0;
}

static int visit_tables(struct store *store, table_visitor *visit, struct allot_err *err)
{
    checked_tablevec tables = { 0 };
    int rc =
        store_query(store,
                    "SELECT t.name, c.name, c.pk FROM sqlite_master t, pragma_table_info(t.name) c"
                    " WHERE t.type = 'table' AND c.name != 'checksum'"
                    " AND 'checksum' IN (SELECT name FROM pragma_table_info(t.name))"
                    " ORDER BY t.name, c.cid",
                    NULL, take_column, &tables, err);

    vec_foreach (table, &tables) {
        if (table->key.count == 0)
            vec_push(&table->key, xstrdup("rowid"));
        if (rc == 0)
            rc = visit(store, table, err);
        free(table->name);
        buf_free(&table->columns);
        strvec_free(&table->key);
    }
    vec_free(&tables);
    return rc;
}

static int name_damage(void *store, struct row *row, struct allot_err *err)
{
    return err_set(err, "%s is damaged (%s does not match its checksum): restore it from a backup",
                   store_path(store), row_text(row, 0));
}

static int verify(struct store *store, const struct checked_table *table, struct allot_err *err)
{
    struct buf sql = { 0 };
    int rc;

    buf_printf(&sql, "SELECT 'the row of %s with'", table->name);
    for (size_t i = 0; i < table->key.count; i++)
        buf_printf(&sql, " || '%s %s = ' || quote(%s)", i > 0 ? " and" : "", table->key.items[i],
                   table->key.items[i]);
    buf_printf(&sql, " FROM %s WHERE checksum != row_checksum(%s)", table->name,
               buf_text(&table->columns));
    rc = store_query(store, buf_text(&sql), NULL, name_damage, store, err);
    buf_free(&sql);
    return rc;
}

int checksums_verify(struct store *store, struct allot_err *err)
{
    return visit_tables(store, verify, err);
}

static int recompute(struct store *store, const struct checked_table *table, struct allot_err *err)
{
    const char *columns = buf_text(&table->columns);
    char *sql = xasprintf(
        "UPDATE %s SET checksum = row_checksum(%s) WHERE checksum IS NOT row_checksum(%s)",
        table->name, columns, columns);
    int rc = store_run(store, sql, NULL, err);

    free(sql);
    return rc;
}

int checksums_recompute(struct store *store, struct allot_err *err)
{
    return visit_tables(store, recompute, err);
}

/* It is no part of the file, so other programs need not know our functions. */
static int add_trigger(struct store *store, const struct checked_table *table, bool is_for_updates,
                       struct allot_err *err)
{
    const char *columns = buf_text(&table->columns);
    struct buf sql = { 0 };
    int rc;

    if (is_for_updates)
        buf_printf(&sql, "CREATE TEMP TRIGGER %s_updated AFTER UPDATE OF %s ON main.%s",
                   table->name, columns, table->name);
    else
        buf_printf(
            &sql,
            "CREATE TEMP TRIGGER %s_inserted AFTER INSERT ON main.%s WHEN NEW.checksum IS NULL",
            table->name, table->name);
    buf_printf(&sql, " BEGIN UPDATE %s SET checksum = row_checksum(%s) WHERE true", table->name,
               columns);
    vec_foreach (column, &table->key)
        buf_printf(&sql, " AND %s = NEW.%s", *column, *column);
    buf_puts(&sql, "; END");
    rc = store_run(store, buf_text(&sql), NULL, err);
    buf_free(&sql);
    return rc;
}

static int maintain(struct store *store, const struct checked_table *table, struct allot_err *err)
{
    return add_trigger(store, table, false, err) < 0 ? -1 : add_trigger(store, table, true, err);
}

int checksums_maintain(struct store *store, struct allot_err *err)
{
    return visit_tables(store, maintain, err);
}
