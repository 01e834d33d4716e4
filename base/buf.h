/* buf.h - a growing run of bytes, always followed by a NUL. Start from `{ 0 }`. */
#ifndef ALLOT_BASE_BUF_H
#define ALLOT_BASE_BUF_H

#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include "base/alloc.h"

struct buf {
    char *data; /* NULL until something is added; buf_text() is never NULL */
    size_t len;
    size_t capacity;
};

/* As buf_reserve(), but NULL if there is no memory: for input whose limit may be above what there
 * is. */
char *buf_try_reserve(struct buf *buf, size_t len);

/* Returns room for `len` more bytes. Say how many were written with buf_commit(). */
NEVER_NULL static inline char *buf_reserve(struct buf *buf, size_t len)
{
    if (buf->data != NULL && len < buf->capacity - buf->len)
        return buf->data + buf->len;
    return must_alloc(buf_try_reserve(buf, len));
}

static inline void buf_commit(struct buf *buf, size_t len)
{
    buf->len += len;
    buf->data[buf->len] = '\0';
}

static inline void buf_add(struct buf *buf, const void *bytes, size_t len)
{
    if (len == 0)
        return;
    memcpy(buf_reserve(buf, len), bytes, len);
    buf_commit(buf, len);
}

static inline void buf_putc(struct buf *buf, char byte)
{
    *buf_reserve(buf, 1) = byte;
    buf_commit(buf, 1);
}

void buf_puts(struct buf *buf, const char *text);
void buf_repeat(struct buf *buf, char byte, size_t count);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2, 3);
void buf_vprintf(struct buf *buf, const char *format, va_list args) PRINTF_LIKE(2, 0);

/* Keeps the first `len` bytes, and the memory. */
void buf_truncate(struct buf *buf, size_t len);
/* Borrowed: valid until the buffer next changes. */
NEVER_NULL const char *buf_text(const struct buf *buf);
/* Hands the text to the caller, who frees it, and leaves the buffer empty. */
NEVER_NULL char *buf_take(struct buf *buf);
void buf_free(struct buf *buf);

#endif
