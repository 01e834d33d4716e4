#include "config/quoting.h"

#include "classad/arguments.h"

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

int quoting_split(const char *text, strvec *words, struct allot_err *err)
{
    struct span rest = span_of(text), word;
    struct buf inner = { 0 };
    int rc = 0;

    if (!quoting_is_new(text)) {
        while (span_next_word(&rest, " \t\r\n", &word))
            vec_push(words, span_dup(word));
    } else if (unwrap(text, &inner, err) < 0) {
        rc = -1;
    } else if (!arguments_split(buf_text(&inner), words)) {
        rc = err_set(err, "a single quote is not closed");
    }
    buf_free(&inner);
    return rc;
}
