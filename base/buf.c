#include "base/buf.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SMALLEST_CAPACITY = 64
};

char *buf_try_reserve(struct buf *buf, size_t len)
{
    size_t needed = buf->len + len + 1;

    if (buf->data == NULL || needed > buf->capacity) {
        size_t doubled = buf->capacity ? buf->capacity * 2 : SMALLEST_CAPACITY;
        size_t capacity = needed > doubled ? needed : doubled;
        char *data = realloc(buf->data, capacity);

        if (data == NULL)
            return NULL;
        *buf = (struct buf){ .data = data, .len = buf->len, .capacity = capacity };
        buf->data[buf->len] = '\0';
    }
    return buf->data + buf->len;
}

void buf_puts(struct buf *buf, const char *text)
{
    buf_add(buf, text, strlen(text));
}

void buf_repeat(struct buf *buf, char byte, size_t count)
{
    memset(buf_reserve(buf, count), byte, count);
    buf_commit(buf, count);
}

void buf_vprintf(struct buf *buf, const char *format, va_list args)
{
    char *end = buf_reserve(buf, SMALLEST_CAPACITY - 1);
    size_t room = buf->capacity - buf->len;
    va_list again;
    int len;

    va_copy(again, args);
    len = vsnprintf(end, room, format, args);
    if (len >= 0 && (size_t)len >= room)
        vsnprintf(buf_reserve(buf, (size_t)len), (size_t)len + 1, format, again);
    va_end(again);
    buf_commit(buf, len < 0 ? 0 : (size_t)len);
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    buf_vprintf(buf, format, args);
    va_end(args);
}

void buf_truncate(struct buf *buf, size_t len)
{
    if (len < buf->len) {
        buf->len = len;
        buf->data[len] = '\0';
    }
}

const char *buf_text(const struct buf *buf)
{
    return buf->data != NULL ? buf->data : "";
}

char *buf_take(struct buf *buf)
{
    char *text = buf->data != NULL ? buf->data : xstrdup("");

    *buf = (struct buf){ 0 };
    return text;
}

void buf_free(struct buf *buf)
{
    free(buf->data);
    *buf = (struct buf){ 0 };
}
