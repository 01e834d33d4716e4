/* builtin_string.c - making, cutting and comparing strings. */
#include "classad/builtin.h"
#include "classad/operators.h"

struct value builtin_string(const struct builtin_call *call)
{
    return convert_to_string(call->ev, call->args[0]);
}

struct value builtin_strcat(const struct builtin_call *call)
{
    struct buf text = { 0 };

    for (size_t i = 0; i < call->count; i++) {
        struct value part = convert_to_string(call->ev, call->args[i]);

        if (part.type != VALUE_STRING) {
            buf_free(&text);
            return part;
        }
        buf_add(&text, part.string, part.len);
    }
    return string_from_buf(call->ev, &text);
}

/* join(list), join(separator, list) or join(separator, item...). It skips what is undefined. */
struct value builtin_join(const struct builtin_call *call)
{
    bool has_list =
        (call->count == 1 || call->count == 2) && call->args[call->count - 1].type == VALUE_LIST;
    const struct list *list = has_list ? call->args[call->count - 1].list : NULL;
    size_t count = has_list ? list->count : call->count - (call->count > 0);
    struct value separator =
        call->count > has_list ? convert_to_string(call->ev, call->args[0]) : value_string("");
    bool failed = separator.type == VALUE_ERROR, skipped = separator.type == VALUE_UNDEFINED;
    bool joined = false;
    struct buf text = { 0 };

    for (size_t i = 0; i < count && !failed; i++) {
        struct value item = has_list ? list_item(call->ev, list, i) : call->args[i + 1];

        item = convert_to_string(call->ev, item);
        skipped |= item.type == VALUE_UNDEFINED;
        failed = item.type == VALUE_ERROR || text.len > EVAL_BYTES_MAX;
        if (item.type != VALUE_STRING)
            continue;
        if (text.len > 0 && separator.type == VALUE_STRING)
            buf_add(&text, separator.string, separator.len);
        buf_add(&text, item.string, item.len);
        joined = true;
    }
    if (failed || (skipped && !joined)) {
        evaluator_spend(call->ev, text.len / BYTES_PER_STEP);
        buf_free(&text);
        return failed ? value_error() : value_undefined();
    }
    return string_from_buf(call->ev, &text);
}

static int64_t clamp(int64_t number, int64_t low, int64_t high)
{
    return number < low ? low : number > high ? high : number;
}

/* A negative offset counts from the end, and a negative length leaves that much off the end. */
struct value builtin_substr(const struct builtin_call *call)
{
    struct value text = call->args[0], offset = call->args[1];
    struct value length = call->count > 2 ? call->args[2] : value_int(INT32_MAX);
    int64_t start, rest, wanted;

    if (text.type == VALUE_UNDEFINED || offset.type == VALUE_UNDEFINED ||
        length.type == VALUE_UNDEFINED)
        return value_undefined();
    if (text.type != VALUE_STRING || offset.type != VALUE_INT || length.type != VALUE_INT)
        return value_error();
    start = clamp(offset.integer < 0 ? text.len + offset.integer : offset.integer, 0, text.len);
    rest = text.len - start;
    wanted = clamp(length.integer < 0 ? rest + length.integer : length.integer, 0, rest);
    return evaluator_string(call->ev, (struct span){ text.string + start, (size_t)wanted });
}

/* The variant is 'a' or 'A'. */
struct value builtin_change_case(const struct builtin_call *call)
{
    struct value text = convert_to_string(call->ev, call->args[0]);

    if (text.type == VALUE_STRING)
        text = evaluator_string(call->ev, span_of_value(text));
    for (size_t i = 0; text.type == VALUE_STRING && i < text.len; i++) {
        char *c = (char *)&text.string[i];

        if (ascii_lower(*c) >= 'a' && ascii_lower(*c) <= 'z')
            *c = (char)(ascii_lower(*c) - 'a' + call->variant);
    }
    return text;
}

static struct value compare_as_strings(struct evaluator *ev, struct value a, struct value b,
                                       int (*compare)(const char *, const char *))
{
    if (a.type == VALUE_UNDEFINED || b.type == VALUE_UNDEFINED)
        return value_undefined();
    a = convert_to_string(ev, a);
    b = convert_to_string(ev, b);
    if (a.type != VALUE_STRING || b.type != VALUE_STRING)
        return value_error();
    return value_int(compare(a.string, b.string));
}

struct value builtin_strcmp(const struct builtin_call *call)
{
    struct value order = compare_as_strings(call->ev, call->args[0], call->args[1],
                                            call->variant == ANY_CASE ? strcasecmp : strcmp);

    return order.type == VALUE_INT ? value_int(COMPARE(order.integer, 0)) : order;
}

/* Zeros before the number's last digit. */
static int padding_of(const char *number)
{
    int zeros = 0;

    while (number[zeros] == '0' && ascii_digit(number[zeros + 1]))
        zeros++;
    return zeros;
}

/* Runs of digits compare as numbers, and padded ones as fractions. Only the sign means anything. */
static int compare_versions(const char *a, const char *b)
{
    size_t differs = 0, number;
    int by_byte, by_padding, by_digits;

    while (a[differs] != '\0' && a[differs] == b[differs])
        differs++;
    by_byte = (signed char)a[differs] - (signed char)b[differs];
    for (number = differs; number > 0 && ascii_digit(a[number - 1]);)
        number--;
    if (by_byte == 0 || !ascii_digit(a[number]) || !ascii_digit(b[number]))
        return by_byte;
    by_padding = padding_of(b + number) - padding_of(a + number);
    if (by_padding != 0)
        return by_padding;
    by_digits = (int)strspn(a + number, "0123456789") - (int)strspn(b + number, "0123456789");
    return padding_of(a + number) == 0 && by_digits != 0 ? by_digits : by_byte;
}

struct value builtin_versioncmp(const struct builtin_call *call)
{
    return compare_as_strings(call->ev, call->args[0], call->args[1], compare_versions);
}

/* The variant is the comparison, which HTCondor finds only in a name spelled like versionGT. */
struct value builtin_version_test(const struct builtin_call *call)
{
    const char *name = call->term->name->spelling, *letters = name + strlen("version");
    struct value order = builtin_versioncmp(call);

    if (order.type == VALUE_INT && !(text_starts(name, "version") && strspn(letters, "EQGLT") == 2))
        return value_error();
    return operate(call->variant, order, value_int(0));
}

struct value builtin_version_in_range(const struct builtin_call *call)
{
    struct value from_low, to_high;

    if (call->args[1].type == VALUE_UNDEFINED || call->args[2].type == VALUE_UNDEFINED)
        return value_undefined();
    from_low = compare_as_strings(call->ev, call->args[1], call->args[0], compare_versions);
    to_high = compare_as_strings(call->ev, call->args[0], call->args[2], compare_versions);
    if (from_low.type != VALUE_INT || to_high.type != VALUE_INT)
        return value_error();
    return value_bool(from_low.integer <= 0 && to_high.integer <= 0);
}

/* An empty item appears only where a separator other than white space repeats itself. */
struct value builtin_split(const struct builtin_call *call)
{
    struct value separators = call->count > 1 ? call->args[1] : value_string(", \t");
    const char *rest = call->args[0].string;
    char last_separator = '\0';
    strvec items = { 0 };

    if (call->args[0].type != VALUE_STRING || separators.type != VALUE_STRING)
        return value_error();
    while (*rest != '\0' && evaluator_spend(call->ev, 1 + separators.len / BYTES_PER_STEP)) {
        size_t len = strcspn(rest, separators.string);

        if (len > 0 || rest[len] == last_separator)
            vec_push(&items, xstrndup(rest, len));
        if (!ascii_space(rest[len]))
            last_separator = rest[len];
        rest += len + (rest[len] != '\0');
    }
    return list_from_strings(call->ev, &items);
}

/* The variant is the half, 0 or 1, that gets a name with no @. */
struct value builtin_split_at(const struct builtin_call *call)
{
    struct value name = call->args[0], halves;
    struct term *items;
    const char *at;

    if (name.type != VALUE_STRING)
        return value_error();
    halves = evaluator_list(call->ev, 2, &items);
    at = strchr(name.string, '@');
    if (at == NULL) {
        items[call->variant].literal = name;
        items[!call->variant].literal = value_string("");
    } else {
        items[0].literal =
            evaluator_string(call->ev, (struct span){ name.string, (size_t)(at - name.string) });
        items[1].literal = value_string(at + 1);
    }
    return halves;
}
