#include "report/value_format.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/decimal.h"
#include "classad/print.h"
#include "report/escape.h"
#include "report/units.h"

#define PRINTF_FLAGS "#0- +"

static const struct {
    const char *letters;
    enum conversion conversion;
} conversions[] = {
    { "diouxX", CONVERT_INTEGER }, { "c", CONVERT_CHARACTER }, { "eEfFgGaA", CONVERT_REAL },
    { "s", CONVERT_STRING },       { "v", CONVERT_VALUE },     { "V", CONVERT_QUOTED_VALUE },
    { "rR", CONVERT_RAW },         { "T", CONVERT_DURATION },  { "Y", CONVERT_DATE },
};

/* Cuts at most `most` digits off `*text`. */
static char read_byte(const char **text, int base, size_t most)
{
    char digits[4] = { 0 }, *end;
    long byte;

    memcpy(digits, *text, strnlen(*text, most));
    byte = strtol(digits, &end, base);
    *text += end - digits;
    return (char)byte;
}

/* Cuts what follows a backslash off `*text`. */
static char read_escape(const char **text)
{
    static const char letters[] = "abfnrtv", bytes[] = "\a\b\f\n\r\t\v";
    const char *letter = strchr(letters, **text);

    if (**text >= '0' && **text <= '7')
        return read_byte(text, 8, 3);
    if (*(*text)++ == 'x')
        return read_byte(text, 16, 2);
    return (char)(letter != NULL ? bytes[letter - letters] : (*text)[-1]);
}

/* Cuts one character of plain text off `*text`. */
static void read_plain(const char **text, struct buf *out)
{
    char byte = *(*text)++;

    if (byte == '\\' && **text != '\0')
        byte = read_escape(text);
    else if (byte == '%' && **text == '%')
        (*text)++;
    if (byte != '\0')
        buf_putc(out, byte);
}

/* Anything past the limit comes back as just past it. */
static int read_count(const char **text)
{
    int count = 0;

    for (; ascii_digit(**text); (*text)++)
        count = count > FORMAT_WIDTH_MAX ? count : count * 10 + (**text - '0');
    return count;
}

static void set_directive(struct value_format *format, struct span flags, char letter)
{
    char distinct[sizeof(PRINTF_FLAGS)] = { 0 };
    size_t count = 0;

    for (const char *flag = PRINTF_FLAGS; *flag != '\0'; flag++) {
        if (memchr(flags.data, *flag, flags.len) != NULL)
            distinct[count++] = *flag;
    }
    format->flush_left = strchr(distinct, '-') != NULL;
    snprintf(format->directive, sizeof(format->directive), "%%%s*.*%s%c", distinct,
             format->conversion == CONVERT_INTEGER ? "ll" : "", letter);
}

/* Cuts a conversion off `*text`, if it starts with one. */
static void read_conversion(struct value_format *format, const char **text)
{
    struct span flags = { *text + 1, strspn(*text + 1, PRINTF_FLAGS "'") };
    const char *rest = flags.data + flags.len;
    int width = read_count(&rest), precision = -1;

    if (*rest == '.') {
        rest++;
        precision = read_count(&rest);
    }
    rest += strspn(rest, "hlLqjzt");
    for (size_t i = 0; i < ARRAY_SIZE(conversions) && *rest != '\0'; i++) {
        if (strchr(conversions[i].letters, *rest) != NULL) {
            format->conversion = conversions[i].conversion;
            format->width = width;
            format->precision = precision;
            set_directive(format, flags, *rest);
            *text = rest + 1;
        }
    }
}

int value_format_parse(struct value_format *format, const char *text, struct allot_err *err)
{
    *format = (struct value_format){ .precision = -1 };
    while (*text != '\0') {
        if (*text == '%')
            read_conversion(format, &text);
        if (format->conversion != CONVERT_NOTHING)
            break;
        read_plain(&text, &format->before);
    }
    while (*text != '\0')
        read_plain(&text, &format->after);
    if (format->width > FORMAT_WIDTH_MAX || format->precision > FORMAT_WIDTH_MAX)
        return err_set(err, "a width or precision may be at most %d", FORMAT_WIDTH_MAX);
    return 0;
}

void value_format_free(struct value_format *format)
{
    buf_free(&format->before);
    buf_free(&format->after);
}

static bool suits(enum conversion conversion, struct value value)
{
    int64_t integer;

    switch (conversion) {
    case CONVERT_INTEGER:
    case CONVERT_CHARACTER:
    case CONVERT_DURATION:
        return value_to_int(value, &integer);
    case CONVERT_DATE:
        return value_to_int(value, &integer) || value.type == VALUE_ABSTIME;
    case CONVERT_REAL:
        return value_is_number(value);
    case CONVERT_STRING:
    case CONVERT_RAW:
        return value.type == VALUE_STRING;
    default:
        return true;
    }
}

/* Tables are full of %d and %.3f, and printf would take most of their time. */
static bool convert_everyday_number(const struct value_format *format, struct value value,
                                    struct buf *out)
{
    if (format->width > 0)
        return false;
    if (value.type == VALUE_INT && format->precision < 0 &&
        strcmp(format->directive, "%*.*lld") == 0) {
        decimal_print(out, value.integer, 0);
        return true;
    }
    return value.type == VALUE_REAL && format->precision >= 0 &&
           strcmp(format->directive, "%*.*f") == 0 &&
           decimal_print_fixed(out, value.real, format->precision);
}

/* set_directive() made the directive, from a fixed set of flags and letters. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
static void convert_number(const struct value_format *format, struct value value, struct buf *out)
{
    int64_t integer = 0;
    double real = 0;

    if (convert_everyday_number(format, value, out))
        return;
    if (format->conversion == CONVERT_REAL && value_to_real(value, &real))
        buf_printf(out, format->directive, format->width, format->precision, real);
    else if (value_to_int(value, &integer))
        buf_printf(out, format->directive, format->width, format->precision, (long long)integer);
}
#pragma GCC diagnostic pop

static void convert_to_text(enum conversion conversion, struct value value, struct buf *out)
{
    int64_t integer = value.integer;

    value_to_int(value, &integer);
    if (conversion == CONVERT_DURATION)
        duration_print(out, integer);
    else if (conversion == CONVERT_DATE)
        date_print(out, integer);
    else if (conversion == CONVERT_CHARACTER)
        buf_repeat(out, (char)integer, (char)integer != '\0');
    else if (value.type == VALUE_STRING && conversion != CONVERT_QUOTED_VALUE)
        buf_add(out, value.string, value.len);
    else
        value_print(out, value, SYNTAX_OLD);
}

/* Cuts, escapes and pads the text that `out` holds from `start` on. */
static void fit_text(const struct value_format *format, bool for_terminal, struct buf *out,
                     size_t start)
{
    char *text;
    size_t len = out->len - start, padding;

    if (format->precision >= 0 && len > (size_t)format->precision)
        len = (size_t)format->precision;
    buf_truncate(out, start + len);
    if (!for_terminal && len >= (size_t)format->width)
        return;
    padding = len < (size_t)format->width ? (size_t)format->width - len : 0;
    text = xstrdup(buf_text(out) + start);
    buf_truncate(out, start);
    buf_repeat(out, ' ', format->flush_left ? 0 : padding);
    if (for_terminal)
        escape_terminal(out, text);
    else
        buf_puts(out, text);
    buf_repeat(out, ' ', format->flush_left ? padding : 0);
    free(text);
}

bool value_format_apply(const struct value_format *format, struct value value, bool for_terminal,
                        struct buf *out)
{
    if (!suits(format->conversion, value))
        return false;
    buf_add(out, format->before.data, format->before.len);
    if (format->conversion == CONVERT_INTEGER || format->conversion == CONVERT_REAL) {
        convert_number(format, value, out);
    } else if (format->conversion != CONVERT_NOTHING) {
        size_t start = out->len;

        convert_to_text(format->conversion, value, out);
        fit_text(format, for_terminal, out, start);
    }
    buf_add(out, format->after.data, format->after.len);
    return true;
}
