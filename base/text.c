#include "base/text.h"

#include <errno.h>
#include <math.h>
#include <string.h>

struct span span_of(const char *text)
{
    return (struct span){ text, strlen(text) };
}

struct span span_trim(struct span span)
{
    while (span.len > 0 && ascii_space(span.data[0]))
        span = span_after(span, 1);
    while (span.len > 0 && ascii_space(span.data[span.len - 1]))
        span.len--;
    return span;
}

bool span_equals(struct span span, const char *text)
{
    return strlen(text) == span.len && (span.len == 0 || memcmp(span.data, text, span.len) == 0);
}

bool span_equals_folded(struct span span, const char *text)
{
    return strlen(text) == span.len &&
           (span.len == 0 || strncasecmp(span.data, text, span.len) == 0);
}

char *span_dup(struct span span)
{
    return xstrndup(span.len ? span.data : "", span.len);
}

struct span span_without_bom(struct span text)
{
    return text.len >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0 ? span_after(text, 3) : text;
}

void text_mend_line_ends(char *text, size_t len)
{
    char *end = text + len;

    for (char *run = text; run < end && (run = memchr(run, '\r', (size_t)(end - run))) != NULL;) {
        char *after = run;

        while (after < end && *after == '\r')
            after++;
        if (after < end && *after != '\n')
            memset(run, '\n', (size_t)(after - run));
        run = after;
    }
}

bool span_next_line(struct span *rest, struct span *line)
{
    const char *newline;

    if (rest->len == 0)
        return false;
    newline = memchr(rest->data, '\n', rest->len);
    *line = (struct span){ rest->data, newline ? (size_t)(newline - rest->data) : rest->len };
    *rest = span_after(*rest, line->len + (newline != NULL));
    if (line->len > 0 && line->data[line->len - 1] == '\r')
        line->len--;
    return true;
}

static bool is_one_of(char c, const char *set)
{
    for (; *set != '\0'; set++) {
        if (*set == c)
            return true;
    }
    return false;
}

bool span_next_word(struct span *rest, const char *separators, struct span *word)
{
    size_t len = 0;

    while (rest->len > 0 && is_one_of(rest->data[0], separators))
        *rest = span_after(*rest, 1);
    if (rest->len == 0)
        return false;
    while (len < rest->len && !is_one_of(rest->data[len], separators))
        len++;
    *word = (struct span){ rest->data, len };
    *rest = span_after(*rest, len);
    return true;
}

strvec text_split(const char *text, const char *separators)
{
    struct span rest = span_of(text), word;
    strvec words = { 0 };

    while (span_next_word(&rest, separators, &word))
        vec_push(&words, span_dup(word));
    return words;
}

bool list_has_word(const char *list, const char *word)
{
    struct span item;

    for (struct span rest = span_of(list != NULL ? list : "");
         span_next_word(&rest, LIST_SEPARATORS, &item);) {
        if (span_equals_folded(item, word))
            return true;
    }
    return false;
}

bool text_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_starts_folded(const char *text, const char *prefix)
{
    return strncasecmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *text, const char *suffix)
{
    size_t len = strlen(text), suffix_len = strlen(suffix);

    return len >= suffix_len && strcmp(text + len - suffix_len, suffix) == 0;
}

char *text_lower(char *text)
{
    for (char *c = text; *c != '\0'; c++)
        *c = ascii_lower(*c);
    return text;
}

bool text_to_int(const char *text, int64_t *number)
{
    char *end;
    long long parsed;

    errno = 0;
    parsed = strtoll(text, &end, 10);
    if (errno != 0 || end == text || *end != '\0')
        return false;
    *number = parsed;
    return true;
}

bool text_to_real(const char *text, double *number)
{
    char *end;
    double parsed = strtod(text, &end);

    if (end == text || *end != '\0' || !isfinite(parsed))
        return false;
    *number = parsed;
    return true;
}
