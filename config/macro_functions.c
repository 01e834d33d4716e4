#include "config/macro_functions.h"

#include <bsd/stdlib.h>

enum {
    FORMAT_DIGITS_MAX = 4, /* of a width or a precision */
};

/* Cuts the first argument off `rest`, whose data becomes NULL after the last one. */
static struct span next_argument(struct span *rest)
{
    struct span argument = { rest->data, 0 };
    int depth = 0;
    bool quoted = false;

    for (; argument.len < rest->len; argument.len++) {
        char c = argument.data[argument.len];

        quoted ^= c == '"';
        if (!quoted)
            depth += (c == '(' || c == '{') - (c == ')' || c == '}');
        if (c == ',' && depth == 0 && !quoted)
            break;
    }
    *rest = argument.len < rest->len ? span_after(*rest, argument.len + 1) : (struct span){ 0 };
    return span_trim(argument);
}

static int refuse(const struct macro_call *call, const char *cause)
{
    return err_set(call->err, "%s in $%.*s(%.*s)", cause, SPAN_ARGS(call->function),
                   SPAN_ARGS(call->body));
}

int macro_argument(const struct macro_call *call, struct span argument, struct buf *out)
{
    int found = macro_value(call->scope, argument, out, call->err);

    if (found != 0)
        return found < 0 ? -1 : 0;
    return macro_expand(call->scope, argument, out, call->err);
}

static int number_argument(const struct macro_call *call, struct span argument,
                           struct value *number)
{
    struct buf text = { 0 };
    int64_t integer;
    double real;
    int rc = macro_argument(call, argument, &text);

    if (rc == 0 && text_to_int(buf_text(&text), &integer)) {
        *number = value_int(integer);
    } else if (rc == 0 && text_to_real(buf_text(&text), &real)) {
        *number = value_real(real);
    } else if (rc == 0) {
        *number = macro_evaluate(buf_text(&text), call->scope->ad, NULL);
        call->scope->work += WORK_PER_EVALUATION;
        if (!value_is_number(*number))
            rc = err_set(call->err, "$%.*s() needs a number, not \"%s\"", SPAN_ARGS(call->function),
                         buf_text(&text));
    }
    buf_free(&text);
    return rc;
}

static int integer_argument(const struct macro_call *call, struct span argument, int64_t *integer)
{
    struct value number = value_undefined();

    *integer = 0;
    if (number_argument(call, argument, &number) < 0)
        return -1;
    return value_to_int(number, integer) ? 0 : refuse(call, "a number is out of range");
}

/* The length of the flags, width and precision that `text` starts with. */
static size_t field_length(const char *text)
{
    size_t len = strspn(text, "-+ #0");

    for (int part = 0; part < 2; part++) {
        for (int digits = 0; digits < FORMAT_DIGITS_MAX && ascii_digit(text[len]); digits++)
            len++;
        len += part == 0 && text[len] == '.';
    }
    return len;
}

/* Rewrites a format so that it takes exactly one argument, of the given size and conversions. */
static bool make_safe_format(const char *given, const char *size, const char *conversions,
                             struct buf *safe)
{
    size_t fields = 0;

    while (*given != '\0') {
        size_t len = *given == '%' ? 1 + field_length(given + 1) : strcspn(given, "%");
        bool is_field = *given == '%' && given[1] != '%';

        len += *given == '%' && !is_field;
        buf_add(safe, given, len);
        given += len;
        if (!is_field)
            continue;
        given += strspn(given, "lh");
        if (*given == '\0' || strchr(conversions, *given) == NULL)
            return false;
        buf_printf(safe, "%s%c", size, *given++);
        fields++;
    }
    return fields == 1;
}

/* Prints one long long, double or string as `format` says. */
static int add_formatted(const struct macro_call *call, struct span format, const char *size,
                         const char *conversions, ...)
{
    char *given = span_dup(format);
    struct buf safe = { 0 };
    bool is_safe = make_safe_format(given, size, conversions, &safe);
    va_list args;

    va_start(args, conversions);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    if (is_safe)
        buf_vprintf(call->out, buf_text(&safe), args);
#pragma GCC diagnostic pop
    va_end(args);
    buf_free(&safe);
    free(given);
    return is_safe ? 0 : refuse(call, "the format does not suit the value");
}

static int call_int(const struct macro_call *call)
{
    struct span format = call->body;
    int64_t integer;

    if (integer_argument(call, next_argument(&format), &integer) < 0)
        return -1;
    return add_formatted(call, format.data != NULL ? format : span_of("%d"), "ll", "diouxX",
                         (long long)integer);
}

static int call_real(const struct macro_call *call)
{
    struct span format = call->body;
    size_t start = call->out->len;
    struct value number = value_undefined();
    double real = 0;

    if (number_argument(call, next_argument(&format), &number) < 0)
        return -1;
    value_to_real(number, &real);
    if (add_formatted(call, format.data != NULL ? format : span_of("%.16G"), "", "eEfFgG", real) <
        0)
        return -1;
    if (format.data != NULL && strchr(buf_text(call->out) + start, '.') == NULL)
        buf_puts(call->out, ".0");
    return 0;
}

/* What does not evaluate to a string is taken as written. */
static int call_string(const struct macro_call *call)
{
    struct span format = call->body;
    struct buf text = { 0 }, result = { 0 };
    int rc = macro_argument(call, next_argument(&format), &text);

    if (rc == 0) {
        struct value value = macro_evaluate(buf_text(&text), call->scope->ad, &result);

        call->scope->work += WORK_PER_EVALUATION;
        rc = add_formatted(call, format.data != NULL ? format : span_of("%s"), "", "s",
                           buf_text(value.type == VALUE_STRING ? &result : &text));
    }
    buf_free(&text);
    buf_free(&result);
    return rc;
}

static int call_eval(const struct macro_call *call)
{
    struct buf text = { 0 };
    int rc = macro_argument(call, call->body, &text);

    if (rc == 0)
        macro_evaluate(buf_text(&text), call->scope->ad, call->out);
    call->scope->work += WORK_PER_EVALUATION;
    buf_free(&text);
    return rc;
}

static int call_env(const struct macro_call *call)
{
    struct buf name = { 0 };
    int rc = macro_expand(call->scope, call->body, &name, call->err);
    char *text = buf_take(&name);
    char *colon = strchr(text, ':');
    const char *value;

    if (colon != NULL)
        *colon = '\0';
    value = getenv(text);
    if (rc == 0 && value != NULL)
        rc = macro_expand(call->scope, span_of(value), call->out, call->err);
    else
        buf_puts(call->out, colon != NULL ? colon + 1 : "UNDEFINED");
    free(text);
    return rc;
}

/* A negative offset counts back from `len`. */
static size_t clamp_offset(int64_t offset, size_t len)
{
    if (offset < 0)
        offset += (int64_t)len;
    if (offset < 0)
        return 0;
    return (size_t)offset < len ? (size_t)offset : len;
}

static int call_substr(const struct macro_call *call)
{
    struct span rest = call->body;
    struct span name = next_argument(&rest);
    struct buf text = { 0 };
    int64_t start, count = INT64_MAX;
    int found;

    if (rest.data == NULL)
        return refuse(call, "the start is missing");
    if (integer_argument(call, next_argument(&rest), &start) < 0 ||
        (rest.data != NULL && integer_argument(call, span_trim(rest), &count) < 0))
        return -1;
    found = macro_value(call->scope, name, &text, call->err);
    if (found > 0) {
        size_t first = clamp_offset(start, text.len);

        buf_add(call->out, buf_text(&text) + first, clamp_offset(count, text.len - first));
    }
    buf_free(&text);
    return found < 0 ? -1 : 0;
}

/* A list is written out, or is one word that names a macro, whose items `separators` part. */
static int list_argument(const struct macro_call *call, struct span list, const char *separators,
                         strvec *items)
{
    struct buf text = { 0 };
    struct span rest, item;
    int found = macro_value(call->scope, span_trim(list), &text, call->err);

    if (found == 0) {
        separators = ",";
        found = macro_expand(call->scope, list, &text, call->err);
    }
    rest = span_of(buf_text(&text));
    while (found >= 0 && span_next_word(&rest, separators, &item))
        vec_push(items, span_dup(span_trim(item)));
    call->scope->work += items->count * WORK_PER_REFERENCE;
    buf_free(&text);
    return found < 0 ? -1 : 0;
}

static int call_choice(const struct macro_call *call)
{
    struct span list = call->body;
    struct span index_text = next_argument(&list);
    strvec items = { 0 };
    int64_t index = 0;
    int rc = list.data != NULL ? 0 : refuse(call, "the list is missing");

    if (rc < 0 || integer_argument(call, index_text, &index) < 0 ||
        list_argument(call, list, ",", &items) < 0)
        rc = -1;
    else if (index < 0 || (size_t)index >= items.count)
        rc = refuse(call, "the index is outside the list");
    else
        buf_puts(call->out, items.items[index]);
    strvec_free(&items);
    return rc;
}

static int call_random_choice(const struct macro_call *call)
{
    strvec items = { 0 };
    int rc = list_argument(call, call->body, LIST_SEPARATORS, &items);

    if (rc == 0 && items.count == 0)
        rc = refuse(call, "the list is empty");
    else if (rc == 0)
        buf_puts(call->out, items.items[arc4random_uniform((uint32_t)items.count)]);
    strvec_free(&items);
    return rc;
}

static int call_random_integer(const struct macro_call *call)
{
    struct span rest = call->body;
    struct span first = next_argument(&rest);
    int64_t min, max, step = 1, range;
    uint64_t bits;

    if (rest.data == NULL)
        return refuse(call, "the maximum is missing");
    if (integer_argument(call, first, &min) < 0 ||
        integer_argument(call, next_argument(&rest), &max) < 0 ||
        (rest.data != NULL && integer_argument(call, span_trim(rest), &step) < 0))
        return -1;
    if (step < 1 || __builtin_sub_overflow(max, min, &range) || range < 0)
        return refuse(call, "there is no such range");
    arc4random_buf(&bits, sizeof(bits));
    buf_printf(call->out, "%lld",
               (long long)min + (long long)(bits % ((uint64_t)(range / step) + 1)) * step);
    return 0;
}

macro_function *macro_function_named(struct span name)
{
    static const struct {
        const char *name;
        macro_function *function;
    } functions[] = {
        { "BASENAME", macro_basename },
        { "CHOICE", call_choice },
        { "DIRNAME", macro_dirname },
        { "ENV", call_env },
        { "EVAL", call_eval },
        { "INT", call_int },
        { "RANDOM_CHOICE", call_random_choice },
        { "RANDOM_INTEGER", call_random_integer },
        { "REAL", call_real },
        { "STRING", call_string },
        { "SUBSTR", call_substr },
    };
    size_t letters = 1;

    for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
        if (span_equals(name, functions[i].name))
            return functions[i].function;
    }
    while (letters < name.len && strchr("abdfnpquwx", ascii_lower(name.data[letters])) != NULL)
        letters++;
    return letters == name.len && name.data[0] == 'F' ? macro_file_parts : NULL;
}
