/* svg_text.h - text in an SVG, which has no layout of its own. `y` is the middle of a line. */
#ifndef ALLOT_REPORT_SVG_TEXT_H
#define ALLOT_REPORT_SVG_TEXT_H

#include "base/buf.h"

enum {
    SVG_LINE_HEIGHT = 20,
};

/* At 14 px. Nothing here can measure text, so this is an estimate for a wide typeface. */
double svg_text_width(const char *text);
/* `attributes` is markup that starts with a space, or "". */
void svg_text(struct buf *out, double x, double y, const char *attributes, const char *text);
/* All of the text, on as many lines of that width as it needs. Returns their height. */
double svg_text_wrapped(struct buf *out, double x, double y, double width, const char *attributes,
                        const char *text);

#endif
