/* text.h - small things done to strings. Letter case and white space are ASCII's. */
#ifndef ALLOT_BASE_TEXT_H
#define ALLOT_BASE_TEXT_H

#include <stdbool.h>
#include <stdint.h>

#include "base/vec.h"

/* Borrowed bytes, with no NUL at the end. */
struct span {
    const char *data;
    size_t len;
};

/* printf("%.*s", SPAN_ARGS(span)) */
#define SPAN_ARGS(span) (int)(span).len, (span).data

static inline char ascii_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

static inline bool ascii_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline bool ascii_digit(char c)
{
    return c >= '0' && c <= '9';
}

struct span span_of(const char *text);
struct span span_trim(struct span span);

/* What follows the first `count` bytes. */
static inline struct span span_after(struct span span, size_t count)
{
    return (struct span){ span.data + count, span.len - count };
}

bool span_equals(struct span span, const char *text);
bool span_equals_folded(struct span span, const char *text);
/* The caller frees the copy. */
char *span_dup(struct span span);
struct span span_without_bom(struct span text);

/* In place, makes an LF of each CR that ends a line alone. Those that end the text are left. */
void text_mend_line_ends(char *text, size_t len);
/* Cuts the next line, without its LF or CRLF, off `rest`. False when nothing is left. */
bool span_next_line(struct span *rest, struct span *line);
/* Cuts the next word off `rest`, skipping any run of `separators`. False when there is none. */
bool span_next_word(struct span *rest, const char *separators, struct span *word);

/* What separates the items of a list in a knob or an attribute. */
#define LIST_SEPARATORS ", \t\r\n"

strvec text_split(const char *text, const char *separators);
/* Whether a list with LIST_SEPARATORS, which may be NULL, has the word in any letter case. */
bool list_has_word(const char *list, const char *word);
bool text_starts(const char *text, const char *prefix);
bool text_starts_folded(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
/* In place. Returns `text`. */
char *text_lower(char *text);

/* The whole of `text` as a decimal number that fits; a real must be finite. */
bool text_to_int(const char *text, int64_t *number);
bool text_to_real(const char *text, double *number);

#endif
