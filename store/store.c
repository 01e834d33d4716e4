#include "store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "base/map.h"
#include "store/checksums.h"

enum {
    BUSY_TIMEOUT_MS = 10000,
    FILE_MODE = 0600,
    PAGE_BYTES_MIN = 512,
};

struct store {
    sqlite3 *db;
    char *path;
    struct map statements; /* SQL to sqlite3_stmt */
};

struct row {
    sqlite3_stmt *statement;
};

static int fail(const struct store *store, struct allot_err *err)
{
    int code = sqlite3_errcode(store->db);
    int cause = sqlite3_system_errno(store->db);

    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return err_set(err, "%s is damaged (%s): restore it from a backup", store->path,
                       sqlite3_errmsg(store->db));
    if (cause != 0 && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN))
        return err_set(err, "%s: %s: %s", store->path, sqlite3_errmsg(store->db), strerror(cause));
    return err_set(err, "%s: %s", store->path, sqlite3_errmsg(store->db));
}

static int run_script(struct store *store, const char *sql, struct allot_err *err)
{
    return sqlite3_exec(store->db, sql, NULL, NULL, NULL) == SQLITE_OK ? 0 : fail(store, err);
}

int64_t row_int(struct row *row, int column)
{
    return sqlite3_column_int64(row->statement, column);
}

double row_real(struct row *row, int column)
{
    return sqlite3_column_double(row->statement, column);
}

const char *row_text(struct row *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row->statement, column);

    return text != NULL ? text : "";
}

struct span row_bytes(struct row *row, int column)
{
    const char *bytes = sqlite3_column_blob(row->statement, column);

    return (struct span){ bytes != NULL ? bytes : "",
                          (size_t)sqlite3_column_bytes(row->statement, column) };
}

static int bind_arg(sqlite3_stmt *statement, int position, const struct sql_arg *arg)
{
    switch (arg->type) {
    case SQL_INT:
        return sqlite3_bind_int64(statement, position, arg->integer);
    case SQL_REAL:
        return sqlite3_bind_double(statement, position, arg->real);
    case SQL_TEXT:
        return sqlite3_bind_text64(statement, position, arg->bytes.data, arg->bytes.len,
                                   SQLITE_STATIC, SQLITE_UTF8);
    case SQL_BLOB:
        return sqlite3_bind_blob64(statement, position, arg->bytes.len > 0 ? arg->bytes.data : "",
                                   arg->bytes.len, SQLITE_STATIC);
    default:
        return sqlite3_bind_null(statement, position);
    }
}

static sqlite3_stmt *prepare(struct store *store, const char *sql, const struct sql_arg *args)
{
    sqlite3_stmt *statement = map_get(&store->statements, sql);

    if (statement == NULL) {
        if (sqlite3_prepare_v3(store->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL) !=
            SQLITE_OK)
            return NULL;
        map_put(&store->statements, sql, statement);
    }
    for (int i = 0; args != NULL && args[i].type != SQL_END; i++) {
        if (bind_arg(statement, i + 1, &args[i]) != SQLITE_OK)
            return NULL;
    }
    return statement;
}

int store_query(struct store *store, const char *sql, const struct sql_arg *args,
                row_receiver *receive, void *context, struct allot_err *err)
{
    struct row row = { prepare(store, sql, args) };
    int step = SQLITE_DONE;
    int rc = 0;

    if (row.statement == NULL)
        return fail(store, err);
    while (rc == 0 && (step = sqlite3_step(row.statement)) == SQLITE_ROW)
        rc = receive != NULL ? receive(context, &row, err) : 0;
    if (rc == 0 && step != SQLITE_DONE)
        rc = fail(store, err);
    sqlite3_reset(row.statement);
    sqlite3_clear_bindings(row.statement);
    return rc;
}

int store_run(struct store *store, const char *sql, const struct sql_arg *args,
              struct allot_err *err)
{
    return store_query(store, sql, args, NULL, NULL, err);
}

static int take_int(void *number, struct row *row, struct allot_err *err)
{
    (void)err;
    *(int64_t *)number = row_int(row, 0);
    return 0;
}

int store_query_int(struct store *store, const char *sql, const struct sql_arg *args,
                    int64_t *number, struct allot_err *err)
{
    return store_query(store, sql, args, take_int, number, err);
}

int store_transact(struct store *store, store_work *work, void *context, struct allot_err *err)
{
    if (store_run(store, "BEGIN IMMEDIATE", NULL, err) < 0)
        return -1;
    if (work(context, store, err) == 0 && store_run(store, "COMMIT", NULL, err) == 0)
        return 0;
    store_run(store, "ROLLBACK", NULL, NULL); /* fails if SQLite has rolled back by itself */
    return -1;
}

static struct store *store_connect(const char *path, int flags, struct allot_err *err)
{
    struct store *store = xcalloc(1, sizeof(*store));

    store->path = xstrdup(path);
    if (sqlite3_open_v2(path, &store->db, flags | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK ||
        checksums_define(store->db) != SQLITE_OK) {
        fail(store, err);
        store_close(store);
        return NULL;
    }
    sqlite3_busy_timeout(store->db, BUSY_TIMEOUT_MS);
    sqlite3_limit(store->db, SQLITE_LIMIT_ATTACHED, 0); /* no batch reaches another file */
    return store;
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

void store_close(struct store *store)
{
    if (store == NULL)
        return;
    map_free(&store->statements, finalize);
    sqlite3_close(store->db);
    free(store->path);
    free(store);
}

const char *store_path(const struct store *store)
{
    return store->path;
}

static int take_verdict(void *context, struct row *row, struct allot_err *err)
{
    const struct store *store = context;
    const char *verdict = row_text(row, 0);
    const char *last_line = strrchr(verdict, '\n');

    if (strcmp(verdict, "ok") == 0)
        return 0;
    return err_set(err, "%s is damaged (%s): restore it from a backup", store->path,
                   last_line != NULL ? last_line + 1 : verdict);
}

/* Only reads. */
static int inspect(struct store *store, const struct store_schema *schema, int64_t *version,
                   struct allot_err *err)
{
    int64_t application_id = 0;

    if (store_query_int(store, "PRAGMA application_id", NULL, &application_id, err) < 0 ||
        store_query_int(store, "PRAGMA user_version", NULL, version, err) < 0)
        return -1;
    if (application_id != schema->application_id || *version < 1)
        return err_set(err, "%s is not Allot's %s", store->path, schema->name);
    if (*version > (int64_t)schema->version)
        return err_set(err,
                       "%s is from a newer release of Allot: its schema is version %" PRId64
                       ", and this release reads up to version %zu",
                       store->path, *version, schema->version);
    if (store_query(store, "PRAGMA integrity_check(1)", NULL, take_verdict, store, err) < 0)
        return -1;
    return checksums_verify(store, err);
}

struct migration {
    const struct store_schema *schema;
    int64_t from;
};

static int migrate(void *context, struct store *store, struct allot_err *err)
{
    const struct migration *migration = context;
    const struct store_schema *schema = migration->schema;
    char *stamp = xasprintf("PRAGMA application_id = %" PRId32 "; PRAGMA user_version = %zu",
                            schema->application_id, schema->version);
    int rc = run_script(store, stamp, err);

    for (size_t step = (size_t)migration->from; rc == 0 && step < schema->version; step++)
        rc = run_script(store, schema->migrations[step], err);
    free(stamp);
    return rc < 0 ? -1 : checksums_recompute(store, err);
}

static int make_ready(struct store *store, const struct store_schema *schema, struct allot_err *err)
{
    struct migration migration = { .schema = schema };

    /* Closing would otherwise fold the write-ahead log into a file that we refuse. */
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    if (inspect(store, schema, &migration.from, err) < 0)
        return -1;
    sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);

    if (run_script(store,
                   "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                   "PRAGMA journal_size_limit = 16777216; PRAGMA secure_delete = FAST;"
                   "PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY",
                   err) < 0)
        return -1;
    if (migration.from < (int64_t)schema->version &&
        store_transact(store, migrate, &migration, err) < 0)
        return -1;
    return checksums_maintain(store, err);
}

/* SQLite would let everybody read it. Its side files take this one's mode. */
static int create_private(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, FILE_MODE);

    return fd < 0 ? -1 : close(fd);
}

static int fill_new(const char *path, const struct store_schema *schema, struct allot_err *err)
{
    struct store *store = store_connect(path, SQLITE_OPEN_READWRITE, err);
    int rc = -1;

    /* A file gives back the room of what is deleted only if it is told so before its first page. */
    if (store != NULL &&
        run_script(store, "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = MEMORY", err) == 0)
        rc = store_transact(store, migrate, &(struct migration){ .schema = schema }, err);
    store_close(store);
    return rc;
}

/* SQLite would apply them to the next file of this name. */
static void remove_side_files(const char *path)
{
    static const char *const suffixes[] = { "-wal", "-shm" };

    for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
        char *side_file = xasprintf("%s%s", path, suffixes[i]);

        unlink(side_file);
        free(side_file);
    }
}

void store_remove(const char *path)
{
    unlink(path);
    remove_side_files(path);
}

int store_move(const char *from, const char *path, struct allot_err *err)
{
    remove_side_files(path);
    return rename(from, path) < 0 ? err_sys(err, "cannot create %s", path) : 0;
}

/* It gets its name only when it is whole, so a file with nothing in it has lost what it had. */
static int create(const char *path, const struct store_schema *schema, struct allot_err *err)
{
    char *draft = xasprintf("%s.new", path);
    int rc;

    unlink(draft);
    rc = create_private(draft) < 0 ? err_sys(err, "cannot create %s", path)
                                   : fill_new(draft, schema, err);
    if (rc == 0)
        rc = store_move(draft, path, err);
    if (rc == 0)
        log_info("there was no %s, so it begins empty", path);
    free(draft);
    return rc;
}

struct store *store_open(const char *path, const struct store_schema *schema, struct allot_err *err)
{
    struct store *store;
    struct stat status;

    if (lstat(path, &status) < 0 && errno == ENOENT && create(path, schema, err) < 0)
        return NULL;
    /* Before SQLite sees it, which would take it for a new one and delete its write-ahead log. */
    if (stat(path, &status) == 0 && status.st_size < PAGE_BYTES_MIN) {
        err_set(err,
                "%s is damaged (it has only %jd bytes): restore it from a backup, or move it away "
                "to begin afresh",
                path, (intmax_t)status.st_size);
        return NULL;
    }
    store = store_connect(path, SQLITE_OPEN_READWRITE, err);
    if (store != NULL && make_ready(store, schema, err) < 0) {
        store_close(store);
        return NULL;
    }
    return store;
}

struct store *store_open_reader(const char *path, struct allot_err *err)
{
    struct store *store = store_connect(path, SQLITE_OPEN_READONLY, err);

    /* The first read opens the side files: do it while there are descriptors and rights for it. */
    if (store != NULL && store_run(store, "SELECT count(*) FROM sqlite_master", NULL, err) < 0) {
        store_close(store);
        return NULL;
    }
    return store;
}

static int copy_pages(struct store *from, const char *copy, struct allot_err *err)
{
    struct store *to = store_connect(copy, SQLITE_OPEN_READWRITE, err);
    sqlite3_backup *backup;
    int step;
    int rc = 0;

    if (to == NULL)
        return -1;
    backup = sqlite3_backup_init(to->db, "main", from->db, "main");
    step = backup != NULL ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(to->db);
    sqlite3_backup_finish(backup);
    if (step != SQLITE_DONE)
        rc = err_set(err, "cannot copy %s to %s: %s", from->path, copy, sqlite3_errstr(step));
    store_close(to);
    return rc;
}

int store_backup(const char *path, const char *copy, struct allot_err *err)
{
    struct store *from = store_open_reader(path, err);
    int rc;

    if (from == NULL)
        return -1;
    if (create_private(copy) < 0) {
        rc = err_sys(err, "cannot create %s", copy);
    } else {
        rc = copy_pages(from, copy, err);
        if (rc < 0)
            unlink(copy);
    }
    store_close(from);
    return rc;
}
