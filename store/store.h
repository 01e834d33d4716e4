/*
 * store.h - one SQLite file with a versioned schema. A store is used by one thread at a time.
 * Every error names the file. To commit without waiting for the disk, see writer.h.
 */
#ifndef ALLOT_STORE_STORE_H
#define ALLOT_STORE_STORE_H

#include "base/err.h"
#include "base/text.h"

struct store_schema {
    const char *name;       /* for errors: "job queue" */
    int32_t application_id; /* tells Allot's kinds of file apart; never changes */
    /* Script N takes a file from version N to N + 1. Never edit one that has been released. */
    const char *const *migrations;
    size_t version; /* the number of scripts */
};

struct store;

/*
 * Makes the file, for its owner only, or brings it up to the schema's version. A file that is
 * empty, damaged, of another kind or from a newer release is refused untouched. Commits are synced.
 *
 * Tables with a column `checksum` are checked row by row: see checksums.h. To check a row again as
 * it is read, add `require_intact(checksum, EACH, OTHER, COLUMN)` to the statement's results.
 */
struct store *store_open(const char *path, const struct store_schema *schema,
                         struct allot_err *err);
/* Another connection, to a file that store_open() accepted. It sees commits, and blocks none. */
struct store *store_open_reader(const char *path, struct allot_err *err);
void store_close(struct store *store); /* accepts NULL */
const char *store_path(const struct store *store);

/* The values of a statement's parameters: SQL_ARGS(sql_int(7), sql_text(name)), or NULL if none. */
struct sql_arg {
    enum {
        SQL_END,
        SQL_NULL,
        SQL_INT,
        SQL_REAL,
        SQL_TEXT,
        SQL_BLOB,
    } type;
    union {
        int64_t integer;
        double real;
        struct span bytes;
    };
};

#define SQL_ARGS(...) ((const struct sql_arg[]){ __VA_ARGS__, { .type = SQL_END } })

static inline struct sql_arg sql_int(int64_t integer)
{
    return (struct sql_arg){ .type = SQL_INT, .integer = integer };
}

static inline struct sql_arg sql_real(double real)
{
    return (struct sql_arg){ .type = SQL_REAL, .real = real };
}

/* NULL gives SQL's NULL. */
static inline struct sql_arg sql_text(const char *text)
{
    return text == NULL ? (struct sql_arg){ .type = SQL_NULL }
                        : (struct sql_arg){ .type = SQL_TEXT, .bytes = span_of(text) };
}

static inline struct sql_arg sql_blob(struct span bytes)
{
    return (struct sql_arg){ .type = SQL_BLOB, .bytes = bytes };
}

/* Columns count from 0. Text and bytes are borrowed for the callback; NULL reads as 0 or "". */
struct row;
int64_t row_int(struct row *row, int column);
double row_real(struct row *row, int column);
const char *row_text(struct row *row, int column);
struct span row_bytes(struct row *row, int column);

/*
 * Returns 0 to go on. Anything else stops the query, which returns it: -1 is with `err` filled. It
 * may run other statements, but not its own.
 */
typedef int row_receiver(void *context, struct row *row, struct allot_err *err);

/* `sql` is one statement, which is prepared once and kept. Users' text goes in `args` only. */
int store_run(struct store *store, const char *sql, const struct sql_arg *args,
              struct allot_err *err);
int store_query(struct store *store, const char *sql, const struct sql_arg *args,
                row_receiver *receive, void *context, struct allot_err *err);
/* The first column of the last row. With no row, `*number` is left alone. */
int store_query_int(struct store *store, const char *sql, const struct sql_arg *args,
                    int64_t *number, struct allot_err *err);

/* Commits all that `work` does if it returns 0, and else none of it. */
typedef int store_work(void *context, struct store *store, struct allot_err *err);
int store_transact(struct store *store, store_work *work, void *context, struct allot_err *err);

/* Copies one moment of the SQLite file `path`, which may be in use, to the new file `copy`. */
int store_backup(const char *path, const char *copy, struct allot_err *err);
/* Deletes a file that is not open, if it is there. */
void store_remove(const char *path);
/* Puts the file `from` in the place of whatever is at `path`. Neither may be open. */
int store_move(const char *from, const char *path, struct allot_err *err);

#endif
