#include "classad/arguments.h"

#include <string.h>

static const char blanks[] = " \t\r\n";

bool arguments_split(const char *text, strvec *words)
{
    bool quoted = false;

    while (*(text += strspn(text, blanks)) != '\0') {
        struct buf word = { 0 };

        for (; *text != '\0' && (quoted || strchr(blanks, *text) == NULL); text++) {
            if (*text != '\'')
                buf_putc(&word, *text);
            else if (quoted && text[1] == '\'')
                buf_putc(&word, *text++);
            else
                quoted = !quoted;
        }
        vec_push(words, buf_take(&word));
    }
    return !quoted;
}

void arguments_add(struct buf *out, const char *word)
{
    bool quoted = *word == '\0';

    if (out->len > 0)
        buf_putc(out, ' ');
    if (quoted)
        buf_putc(out, '\'');
    for (; *word != '\0'; word++) {
        if (quoted != (*word == '\'' || strchr(blanks, *word) != NULL)) {
            buf_putc(out, '\'');
            quoted = !quoted;
        }
        buf_repeat(out, *word, *word == '\'' ? 2 : 1);
    }
    if (quoted)
        buf_putc(out, '\'');
}
