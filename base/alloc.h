/*
 * alloc.h - allocation that cannot fail. All input is bounded, so running out of memory is fatal.
 */
#ifndef ALLOT_BASE_ALLOC_H
#define ALLOT_BASE_ALLOC_H

#include <stddef.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define NEVER_NULL __attribute__((returns_nonnull))

/* Release all of these with free(). */
NEVER_NULL void *xmalloc(size_t size);
NEVER_NULL void *xcalloc(size_t count, size_t size);
NEVER_NULL void *xreallocarray(void *old, size_t count, size_t size);
NEVER_NULL void *xmemdup(const void *bytes, size_t size);
NEVER_NULL char *xstrdup(const char *text);
NEVER_NULL char *xstrndup(const char *text, size_t len);
NEVER_NULL char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2);

/* For a library's constructor that fails only when memory runs out. */
NEVER_NULL void *must_alloc(void *allocated);

#endif
