#include "config/quoting.h"

#include <string.h>

/* Copies what is between the outer double quotes. */
static int unwrap(const char *text, struct buf *inner, struct allot_err *err)
{
    for (text++; *text != '\0'; text++) {
        if (*text == '"' && *++text != '"') {
            if (span_trim(span_of(text)).len == 0)
                return 0;
            return err_set(err, "text follows the closing double quote; write \"\" for a quote");
        }
        buf_putc(inner, *text);
    }
    return err_set(err, "the closing double quote is missing");
}

static int split_new(const char *text, strvec *words, struct allot_err *err)
{
    bool quoted = false;

    while (*text != '\0') {
        struct buf word = { 0 };

        if (ascii_space(*text)) {
            text++;
            continue;
        }
        for (; *text != '\0' && (quoted || !ascii_space(*text)); text++) {
            if (*text != '\'')
                buf_putc(&word, *text);
            else if (quoted && text[1] == '\'')
                buf_putc(&word, *text++);
            else
                quoted = !quoted;
        }
        vec_push(words, buf_take(&word));
    }
    return quoted ? err_set(err, "a single quote is not closed") : 0;
}

int quoting_split(const char *text, strvec *words, struct allot_err *err)
{
    struct span rest = span_of(text), word;
    struct buf inner = { 0 };
    int rc = 0;

    if (!quoting_is_new(text)) {
        while (span_next_word(&rest, " \t\r\n", &word))
            vec_push(words, span_dup(word));
    } else if (unwrap(text, &inner, err) < 0 || split_new(buf_text(&inner), words, err) < 0) {
        rc = -1;
    }
    buf_free(&inner);
    return rc;
}

/* As HTCondor does, this quotes only the characters that need it: two' 'words. */
void quoting_add(struct buf *out, const char *word)
{
    bool quoted = false;

    if (out->len > 0)
        buf_putc(out, ' ');
    if (*word == '\0')
        buf_puts(out, "''");
    for (; *word != '\0'; word++) {
        if (quoted != (ascii_space(*word) || *word == '\'')) {
            buf_putc(out, '\'');
            quoted = !quoted;
        }
        buf_repeat(out, *word, *word == '\'' ? 2 : 1);
    }
    buf_repeat(out, '\'', quoted);
}
