#include "report/escape.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/text.h"

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

struct character {
    uint32_t code;
    struct span bytes;
};

/* Cuts one character off `*text`, which must not be empty. */
static struct character next_character(const char **text)
{
    static const uint32_t least_code[] = { 0, 0, 0x80, 0x800, 0x10000 };
    const unsigned char *bytes = (const unsigned char *)*text;
    size_t len = bytes[0] < 0x80 ? 1 : bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t code = len == 1 ? bytes[0] : bytes[0] & (0x7fU >> len);
    bool valid = len == 1 || (bytes[0] >= 0xc0 && bytes[0] < 0xf8);

    for (size_t i = 1; valid && i < len; i++) {
        valid = (bytes[i] & 0xc0) == 0x80;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    if (!valid || code < least_code[len] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) {
        (*text)++;
        return (struct character){ 0xfffd, span_of(REPLACEMENT_CHARACTER) };
    }
    *text += len;
    return (struct character){ code, { (const char *)bytes, len } };
}

static bool is_control(uint32_t code)
{
    return code < ' ' || (code >= 0x7f && code < 0xa0);
}

/* These turn the rest of a line around, so that it reads as something else. */
static bool changes_direction(uint32_t code)
{
    return (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

size_t escape_terminal(struct buf *out, const char *text)
{
    size_t written = 0;

    while (*text != '\0') {
        struct character next = next_character(&text);
        size_t before = out->len;

        if (is_control(next.code) || changes_direction(next.code)) {
            buf_printf(out, next.code <= 0xff ? "\\x%02x" : "\\u%04x", next.code);
            written += out->len - before;
        } else {
            buf_add(out, next.bytes.data, next.bytes.len);
            written++;
        }
    }
    return written;
}

void escape_csv(struct buf *out, const char *text)
{
    bool quoted = text[strcspn(text, ",;\"\t\r\n")] != '\0';
    char first = text[strspn(text, " ")];

    if (quoted)
        buf_putc(out, '"');
    if (first != '\0' && strchr("=+-@\t\r\n", first) != NULL)
        buf_putc(out, '\'');
    while (*text != '\0') {
        struct character next = next_character(&text);

        if (next.code == '"')
            buf_puts(out, "\"\"");
        else if (is_control(next.code) && !ascii_space((char)next.code))
            buf_puts(out, REPLACEMENT_CHARACTER);
        else
            buf_add(out, next.bytes.data, next.bytes.len);
    }
    if (quoted)
        buf_putc(out, '"');
}

void escape_json(struct buf *out, const char *text)
{
    buf_putc(out, '"');
    while (*text != '\0') {
        struct character next = next_character(&text);

        if (next.code == '"' || next.code == '\\')
            buf_printf(out, "\\%c", (char)next.code);
        else if (is_control(next.code))
            buf_printf(out, "\\u%04x", next.code);
        else
            buf_add(out, next.bytes.data, next.bytes.len);
    }
    buf_putc(out, '"');
}

void escape_html(struct buf *out, const char *text)
{
    while (*text != '\0') {
        struct character next = next_character(&text);

        if (next.code < 0x80 && strchr("<>&\"'", (char)next.code) != NULL)
            buf_printf(out, "&#%u;", next.code);
        else if (is_control(next.code) && next.code != '\n' && next.code != '\t')
            buf_puts(out, REPLACEMENT_CHARACTER);
        else
            buf_add(out, next.bytes.data, next.bytes.len);
    }
}

void escape_url(struct buf *out, const char *text)
{
    for (; *text != '\0'; text++) {
        char lower = ascii_lower(*text);

        if ((lower >= 'a' && lower <= 'z') || ascii_digit(*text) || strchr("-._~", *text) != NULL)
            buf_putc(out, *text);
        else
            buf_printf(out, "%%%02X", (unsigned char)*text);
    }
}
