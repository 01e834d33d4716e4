/* builtin_string_list.c - lists that are written as one string, such as "a, b, c". */
#include <float.h>
#include <math.h>

#include "classad/builtin.h"
#include "classad/regex.h"

struct list_scanner {
    struct evaluator *ev;
    const char *rest;
    const char *separators;
    bool keeps_spaces;
};

/* Empty items are skipped. Ends early when the evaluation runs out of steps. */
static bool next_item(struct list_scanner *items, struct span *item)
{
    while (*items->rest != '\0') {
        const char *start = items->rest;
        const char *end = items->separators[0] != '\0' && items->separators[1] == '\0'
                              ? strchrnul(start, items->separators[0])
                              : start + strcspn(start, items->separators);

        items->rest = end + (*end != '\0');
        *item = (struct span){ start, (size_t)(end - start) };
        if (!evaluator_spend(items->ev,
                             1 + (item->len + strlen(items->separators)) / BYTES_PER_STEP))
            break;
        if (!items->keeps_spaces)
            *item = span_trim(*item);
        if (item->len > 0)
            return true;
    }
    return false;
}

static bool has_item(struct list_scanner items, struct span wanted, enum letter_case letter_case)
{
    struct span item;

    while (next_item(&items, &item)) {
        if (item.len == wanted.len && (letter_case == ANY_CASE ? strncasecmp : strncmp)(
                                          item.data, wanted.data, item.len) == 0)
            return true;
    }
    return false;
}

static bool all_are_strings(const struct builtin_call *call)
{
    for (size_t i = 0; i < call->count; i++) {
        if (call->args[i].type != VALUE_STRING)
            return false;
    }
    return true;
}

static const char *string_or(const struct builtin_call *call, size_t index, const char *otherwise)
{
    return index < call->count && call->args[index].type == VALUE_STRING ? call->args[index].string
                                                                         : otherwise;
}

struct value builtin_string_list_size(const struct builtin_call *call)
{
    struct list_scanner items = { call->ev, string_or(call, 0, ""), string_or(call, 1, ", "),
                                  false };
    struct span item;
    int64_t count = 0;

    while (next_item(&items, &item))
        count++;
    return all_are_strings(call) ? value_int(count) : value_error();
}

/* The result is an integer if every item is written as one, even for an average. */
struct value builtin_string_list_summary(const struct builtin_call *call)
{
    struct list_scanner items = { call->ev, string_or(call, 0, ""), string_or(call, 1, ", "),
                                  false };
    bool adds = call->variant == SUMMARY_SUM || call->variant == SUMMARY_AVERAGE, whole = true;
    /* HTCondor starts a maximum from the least positive float, so it is never negative. */
    double result = adds ? 0 : call->variant == SUMMARY_MIN ? FLT_MAX : FLT_MIN, count = 0, number;
    int64_t integer = INT64_MIN;
    struct span item;

    if (!all_are_strings(call))
        return value_error();
    for (; next_item(&items, &item); count++) {
        struct value text = evaluator_string(call->ev, item);

        if (!convert_to_real(text, &number))
            return value_error();
        whole &= strspn(text.string, "+-0123456789") == text.len;
        result =
            adds ? result + number : (call->variant == SUMMARY_MIN ? fmin : fmax)(result, number);
    }
    if (count == 0)
        return adds ? value_real(0) : value_undefined();
    if (call->variant == SUMMARY_AVERAGE)
        result /= count;
    value_to_int(value_real(result), &integer);
    return whole ? value_int(integer) : value_real(result);
}

/* For the functions that take one undefined argument as empty, but not the first two at once. */
static bool suits_membership(const struct builtin_call *call, struct value *failure)
{
    *failure = value_error();
    for (size_t i = 0; i < call->count; i++) {
        if (call->args[i].type != VALUE_STRING && call->args[i].type != VALUE_UNDEFINED)
            return false;
    }
    *failure = value_undefined();
    return call->args[0].type == VALUE_STRING || call->args[1].type == VALUE_STRING;
}

static struct list_scanner membership_items(const struct builtin_call *call, size_t index)
{
    return (struct list_scanner){ call->ev, string_or(call, index, ""),
                                  string_or(call, 2, LIST_SEPARATORS), false };
}

/* Most lists of sites lack the one that is asked for, and one search for its text can tell. */
static bool plainly_lacks(const struct builtin_call *call, struct span wanted)
{
    const struct value list = call->args[1];

    return call->variant == EXACT_CASE && list.type == VALUE_STRING &&
           wanted.len <= BYTES_PER_STEP &&
           evaluator_spend(call->ev, 1 + list.len / BYTES_PER_STEP) &&
           strstr(list.string, wanted.data) == NULL;
}

struct value builtin_string_list_member(const struct builtin_call *call)
{
    struct span wanted = span_of(string_or(call, 0, ""));
    struct value failure;

    if (!suits_membership(call, &failure))
        return failure;
    return value_bool(!plainly_lacks(call, wanted) &&
                      has_item(membership_items(call, 1), wanted, call->variant));
}

struct value builtin_string_list_subset(const struct builtin_call *call)
{
    struct list_scanner subset = membership_items(call, 0);
    bool holds = *subset.rest == '\0'; /* a list of nothing but separators is no subset */
    struct value failure;
    struct span item;

    if (!suits_membership(call, &failure))
        return failure;
    while (next_item(&subset, &item)) {
        holds = has_item(membership_items(call, 1), item, call->variant);
        if (!holds)
            break;
    }
    return value_bool(holds);
}

struct value builtin_string_lists_intersect(const struct builtin_call *call)
{
    const char *separators = *string_or(call, 2, "") != '\0' ? call->args[2].string : ", ";
    struct list_scanner first = { call->ev, string_or(call, 0, ""), separators, true };
    struct list_scanner second = { call->ev, string_or(call, 1, ""), separators, true };
    struct span item;

    if (!all_are_strings(call))
        return unsuitable_arguments(call);
    while (next_item(&first, &item)) {
        if (has_item(second, item, EXACT_CASE))
            return value_bool(true);
    }
    return value_bool(false);
}

/* (pattern, list, separators, options). Here alone, the options may be capitals. */
struct value builtin_string_list_regexp(const struct builtin_call *call)
{
    struct list_scanner items = { call->ev, string_or(call, 1, ""), string_or(call, 2, ", "),
                                  false };
    char *options = text_lower(arena_strdup(&call->ev->arena, string_or(call, 3, "")));
    struct regex *regex = regex_compile(call->ev, string_or(call, 0, ""), options);
    struct value found = value_undefined();
    struct span item;

    if (!all_are_strings(call) || regex == NULL)
        return value_error();
    while (!value_is_true(found) && next_item(&items, &item))
        found = value_bool(regex_match(call->ev, regex, item, 0) > 0);
    return found;
}
