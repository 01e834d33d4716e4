/*
 * escape.h - users' text, made harmless for where it is going. Each appends to `out`, and writes
 * U+FFFD for a byte that is not part of valid UTF-8.
 */
#ifndef ALLOT_REPORT_ESCAPE_H
#define ALLOT_REPORT_ESCAPE_H

#include "base/buf.h"

/* Control characters become escapes such as \x1b. Returns how many characters it wrote. */
size_t escape_terminal(struct buf *out, const char *text);
/* One field. A leading character that would start a formula gets an apostrophe before it. */
void escape_csv(struct buf *out, const char *text);
/* A string, with its quotes. */
void escape_json(struct buf *out, const char *text);
/* For an element's content or a quoted attribute, in HTML or SVG. */
void escape_html(struct buf *out, const char *text);
/* For a part of a URL. It keeps every byte, and needs no more escaping in HTML. */
void escape_url(struct buf *out, const char *text);

#endif
