#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *must_alloc(void *allocated)
{
    if (allocated == NULL) {
        fputs("allot: out of memory\n", stderr);
        abort();
    }
    return allocated;
}

void *xmalloc(size_t size)
{
    return must_alloc(malloc(size ? size : 1));
}

void *xcalloc(size_t count, size_t size)
{
    return must_alloc(calloc(count ? count : 1, size ? size : 1));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
    return must_alloc(reallocarray(old, count ? count : 1, size ? size : 1));
}

void *xmemdup(const void *bytes, size_t size)
{
    void *copy = xmalloc(size);

    return size ? memcpy(copy, bytes, size) : copy;
}

char *xstrdup(const char *text)
{
    return must_alloc(strdup(text));
}

char *xstrndup(const char *text, size_t len)
{
    return must_alloc(strndup(text, len));
}

char *xasprintf(const char *format, ...)
{
    va_list args;
    char *text;

    va_start(args, format);
    if (vasprintf(&text, format, args) < 0)
        text = NULL;
    va_end(args);
    return must_alloc(text);
}
