/*
 * A statement is its SQL, its arguments, and the byte SQL_END. Numbers are as in words.h.
 *
 *     SQL        0, the text and a NUL; or how many bytes before this word that was written
 *     argument   a byte for its type; then a word for a number, or a word and so many bytes
 */
#include "store/batch.h"

#include <string.h>

#include "store/words.h"

enum {
    ARGS_MAX = 64
};

struct written_sql {
    const char *sql;
    size_t at;
};

struct batch {
    struct buf bytes;
    VEC(struct written_sql) written;
};

struct batch *batch_create(void)
{
    return xcalloc(1, sizeof(struct batch));
}

void batch_destroy(struct batch *batch)
{
    if (batch == NULL)
        return;
    buf_free(&batch->bytes);
    vec_free(&batch->written);
    free(batch);
}

static void put_sql(struct batch *batch, const char *sql)
{
    vec_foreach (written, &batch->written) {
        if (written->sql == sql) {
            word_put(&batch->bytes, (int64_t)(batch->bytes.len - written->at));
            return;
        }
    }
    word_put(&batch->bytes, 0);
    vec_push(&batch->written, (struct written_sql){ sql, batch->bytes.len });
    buf_add(&batch->bytes, sql, strlen(sql) + 1);
}

void batch_add(struct batch *batch, const char *sql, const struct sql_arg *args)
{
    put_sql(batch, sql);
    for (const struct sql_arg *arg = args; arg != NULL && arg->type != SQL_END; arg++) {
        buf_putc(&batch->bytes, (char)arg->type);
        if (arg->type == SQL_TEXT || arg->type == SQL_BLOB) {
            word_put(&batch->bytes, (int64_t)arg->bytes.len);
            buf_add(&batch->bytes, arg->bytes.len > 0 ? arg->bytes.data : "", arg->bytes.len);
        } else if (arg->type != SQL_NULL) {
            word_put(&batch->bytes, arg->integer); /* or the bits of a real */
        }
    }
    buf_putc(&batch->bytes, SQL_END);
}

void batch_append(struct batch *batch, const struct batch *more)
{
    buf_add(&batch->bytes, buf_text(&more->bytes), more->bytes.len);
}

struct span batch_bytes(const struct batch *batch)
{
    return (struct span){ buf_text(&batch->bytes), batch->bytes.len };
}

/* Each of these cuts something off `rest`, and fails if it is malformed. */

static const char *take_sql(struct span *rest, const char *start)
{
    struct span here = *rest;
    const char *end;
    int64_t back;

    if (!word_take(rest, &back) || back < 0 || back > here.data - start)
        return NULL;
    if (back > 0)
        return memchr(here.data - back, '\0', (size_t)back) != NULL ? here.data - back : NULL;
    here = *rest;
    if ((end = memchr(here.data, '\0', here.len)) == NULL)
        return NULL;
    *rest = span_after(here, (size_t)(end - here.data) + 1);
    return here.data;
}

static bool take_arg(struct span *rest, struct sql_arg *arg)
{
    int64_t len;

    if (rest->len == 0 || (unsigned char)rest->data[0] > SQL_BLOB)
        return false;
    arg->type = (unsigned char)rest->data[0];
    *rest = span_after(*rest, 1);
    if (arg->type == SQL_END || arg->type == SQL_NULL)
        return true;
    if (arg->type == SQL_INT || arg->type == SQL_REAL)
        return word_take(rest, &arg->integer);
    if (!word_take(rest, &len) || (uint64_t)len > rest->len)
        return false;
    arg->bytes = (struct span){ rest->data, (size_t)len };
    *rest = span_after(*rest, (size_t)len);
    return true;
}

static bool take_args(struct span *rest, struct sql_arg args[ARGS_MAX])
{
    for (size_t i = 0; i < ARGS_MAX && take_arg(rest, &args[i]); i++) {
        if (args[i].type == SQL_END)
            return true;
    }
    return false;
}

int batch_run(struct span bytes, struct store *store, struct allot_err *err)
{
    for (struct span rest = bytes; rest.len > 0;) {
        const char *sql = take_sql(&rest, bytes.data);
        struct sql_arg args[ARGS_MAX];

        if (sql == NULL || !take_args(&rest, args))
            return err_set(err, "%s: a batch is malformed", store_path(store));
        if (store_run(store, sql, args, err) < 0)
            return -1;
    }
    return 0;
}
