#include "report/svg_text.h"

#include <string.h>

#include "base/text.h"
#include "report/escape.h"

static bool starts_character(char byte)
{
    return (byte & 0xc0) != 0x80;
}

static double byte_width(char byte)
{
    if (!starts_character(byte))
        return 0;
    if ((byte & 0x80) != 0 || strchr("mwMW@%&#<>=+", byte) != NULL)
        return 14;
    if (strchr(" ijlftr.,:;-()'I", byte) != NULL)
        return 5.5;
    return byte >= 'A' && byte <= 'Z' ? 11 : 9;
}

double svg_text_width(const char *text)
{
    double width = 0;

    for (; *text != '\0'; text++)
        width += byte_width(*text);
    return width;
}

void svg_text(struct buf *out, double x, double y, const char *attributes, const char *text)
{
    buf_printf(out, "<text x=\"%.1f\" y=\"%.1f\"%s>", x, y + 5, attributes);
    escape_html(out, text);
    buf_puts(out, "</text>\n");
}

/* It ends after a space or between the parts of a name, if it can. */
static size_t first_line_length(const char *text, double width)
{
    size_t len = 0, last_break = 0;

    for (; text[len] != '\0'; len++) {
        width -= byte_width(text[len]);
        if (width < 0 && len > 0 && starts_character(text[len]))
            return last_break > 0 ? last_break : len;
        if (strchr(" ._@", text[len]) != NULL)
            last_break = len + 1;
    }
    return len;
}

double svg_text_wrapped(struct buf *out, double x, double y, double width, const char *attributes,
                        const char *text)
{
    double height = 0;

    do {
        size_t len = first_line_length(text, width);
        char *line = span_dup((struct span){ text, len });

        svg_text(out, x, y + height, attributes, line);
        free(line);
        height += SVG_LINE_HEIGHT;
        text += len;
    } while (*text != '\0');
    return height;
}
