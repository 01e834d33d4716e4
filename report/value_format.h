/*
 * value_format.h - the argument of -format: text around one printf conversion of a ClassAd value.
 *
 * Beside printf's conversions there are %v (any value), %V (the same, with strings quoted), %r (the
 * expression, unevaluated), %T (a duration) and %Y (a date). C's backslash escapes work.
 */
#ifndef ALLOT_REPORT_VALUE_FORMAT_H
#define ALLOT_REPORT_VALUE_FORMAT_H

#include "base/buf.h"
#include "base/err.h"
#include "classad/value.h"

enum {
    FORMAT_WIDTH_MAX = 10000
};

enum conversion {
    CONVERT_NOTHING, /* the format is all text */
    CONVERT_INTEGER,
    CONVERT_CHARACTER,
    CONVERT_REAL,
    CONVERT_STRING,
    CONVERT_VALUE,
    CONVERT_QUOTED_VALUE,
    CONVERT_RAW, /* the caller passes the expression's text as a string */
    CONVERT_DURATION,
    CONVERT_DATE,
};

struct value_format {
    struct buf before;
    struct buf after;
    enum conversion conversion;
    bool flush_left;
    int width;
    int precision;      /* negative if there is none */
    char directive[16]; /* for printf, to convert a number */
};

/* Fails only for a width or precision past the limit. Free the format either way. */
int value_format_parse(struct value_format *format, const char *text, struct allot_err *err);
void value_format_free(struct value_format *format);

/*
 * False, with nothing written, if the conversion does not suit the value. `for_terminal` escapes
 * control characters in the value.
 */
bool value_format_apply(const struct value_format *format, struct value value, bool for_terminal,
                        struct buf *out);

#endif
