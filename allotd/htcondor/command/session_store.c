#include "allotd/htcondor/command/session_store.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/map.h"
#include "store/writer.h"

enum {
    APPLICATION_ID = 0x416c5365, /* "AlSe" */
    WORTH_KEEPING_S = 600,       /* a tool's session is shorter */
};

static const char *const migrations[] = {
    "CREATE TABLE session (id TEXT PRIMARY KEY, key BLOB NOT NULL, expires_at INTEGER NOT NULL,"
    " method TEXT NOT NULL, user TEXT NOT NULL, user_expires_at INTEGER NOT NULL,"
    " token TEXT, token_mark BLOB NOT NULL) WITHOUT ROWID",
};

static const struct store_schema schema = { "table of sessions", APPLICATION_ID, migrations,
                                            ARRAY_SIZE(migrations) };

struct session_store {
    struct sessions *sessions;
    struct writer *writer;
    struct map saved;      /* the ids that have a row */
    struct batch *changes; /* NULL if there are none */
};

static bool read_secret(struct span bytes, struct secret *secret)
{
    if (bytes.len == SECRET_BYTES)
        memcpy(secret->bytes, bytes.data, bytes.len);
    return bytes.len == SECRET_BYTES;
}

/* A row that makes no sense costs its daemon one update, which is no reason not to start. */
static int load_row(void *context, struct row *row, struct allot_err *err)
{
    struct session_store *store = context;
    struct session session = { .expires_at = row_int(row, 2), .may_write = true };
    struct identity *identity = &session.identity;

    (void)err;
    if (!read_secret(row_bytes(row, 1), &session.key) ||
        !read_secret(row_bytes(row, 7), &identity->token_mark) ||
        identity_set(identity, method_list_parse(row_text(row, 3)).items[0], row_text(row, 4),
                     NULL) < 0)
        return 0;
    identity->expires_at = identity->method == AUTH_TOKEN ? INT64_MAX : row_int(row, 5);
    identity->token = identity->method == AUTH_TOKEN ? xstrdup(row_text(row, 6)) : NULL;
    sessions_add(store->sessions, row_text(row, 0), &session);
    map_entry(&store->saved, row_text(row, 0));
    identity_free(identity);
    return 0;
}

static void on_session(void *context, const char *id, const struct session *session)
{
    struct session_store *store = context;

    if (session != NULL ? session->expires_at < clock_epoch() + WORTH_KEEPING_S
                        : !map_has(&store->saved, id))
        return;
    if (store->changes == NULL)
        store->changes = batch_create();
    if (session == NULL) {
        map_remove(&store->saved, id);
        batch_add(store->changes, "DELETE FROM session WHERE id = ?", SQL_ARGS(sql_text(id)));
        return;
    }
    map_entry(&store->saved, id);
    batch_add(store->changes, "INSERT INTO session VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
              SQL_ARGS(sql_text(id), sql_blob(BYTES_OF(session->key.bytes)),
                       sql_int(session->expires_at),
                       sql_text(auth_method_name(session->identity.method)),
                       sql_text(session->identity.user), sql_int(session->identity.expires_at),
                       sql_text(session->identity.token),
                       sql_blob(BYTES_OF(session->identity.token_mark.bytes))));
}

struct session_store *session_store_open(const char *path, struct sessions *sessions,
                                         struct event_base *events, struct allot_err *err)
{
    struct store *file = store_open(path, &schema, err);
    struct session_store *store = xcalloc(1, sizeof(*store));

    store->sessions = sessions;
    if (file == NULL ||
        store_run(file, "DELETE FROM session WHERE expires_at <= ?",
                  SQL_ARGS(sql_int(clock_epoch())), err) < 0 ||
        store_query(file, "SELECT * FROM session ORDER BY expires_at", NULL, load_row, store, err) <
            0) {
        store_close(file);
        map_free(&store->saved, NULL);
        free(store);
        return NULL;
    }
    store->writer = writer_create(file);
    writer_attach(store->writer, events);
    sessions_listen(sessions, on_session, store);
    return store;
}

static void on_saved(void *context, const char *failure)
{
    (void)context;
    if (failure != NULL)
        log_warning("some sessions will not survive a restart: %s", failure);
}

void session_store_save(struct session_store *store)
{
    if (store->changes != NULL)
        writer_commit(store->writer, store->changes, BATCH_DROP, on_saved, NULL);
    store->changes = NULL;
}

void session_store_close(struct session_store *store)
{
    if (store == NULL)
        return;
    session_store_save(store);
    sessions_listen(store->sessions, NULL, NULL);
    writer_destroy(store->writer);
    map_free(&store->saved, NULL);
    free(store);
}
