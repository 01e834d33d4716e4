/* builtin_list.c - questions about lists. */
#include "classad/builtin.h"
#include "classad/operators.h"

struct value builtin_size(const struct builtin_call *call)
{
    struct value value = call->args[0];

    if (value.type == VALUE_STRING)
        return value_int(value.len);
    if (value.type == VALUE_LIST)
        return value_int((int64_t)value.list->count);
    if (value.type == VALUE_RECORD && value.record->record != NULL)
        return value_int(value.record->record->count);
    if (value.type != VALUE_RECORD)
        return strict_failure(value, value);
    call->ev->reads |= READS_UNKNOWN;
    return value_int(value.record->view.ad ? (int64_t)ad_count(value.record->view.ad) : 0);
}

static struct value compare_item(struct evaluator *ev, enum operator_kind op,
                                 const struct list *list, size_t index, struct value other)
{
    if (other.type == VALUE_STRING && !evaluator_spend(ev, other.len / BYTES_PER_STEP))
        return value_error();
    return operate(op, list_item(ev, list, index), other);
}

/* The variant is the comparison: == or =?=. */
struct value builtin_member(const struct builtin_call *call)
{
    struct value wanted = call->args[0], list = call->args[1];
    bool strict = call->variant == OP_EQUAL;

    if (list.type == VALUE_UNDEFINED || (strict && wanted.type == VALUE_UNDEFINED))
        return value_undefined();
    if (list.type != VALUE_LIST || wanted.type == VALUE_LIST || wanted.type == VALUE_RECORD ||
        (strict && wanted.type == VALUE_ERROR))
        return value_error();
    for (size_t i = 0; i < list.list->count; i++) {
        if (value_is_true(compare_item(call->ev, call->variant, list.list, i, wanted)))
            return value_bool(true);
    }
    return value_bool(false);
}

/* It is a real if either is, and never a boolean. */
static struct value better_of(enum operator_kind beats, struct value best, struct value rival)
{
    struct value winner = value_is_true(operate(beats, rival, best)) ? rival : best;
    double real = 0;

    if (best.type != VALUE_REAL && rival.type != VALUE_REAL)
        return value_int(winner.integer);
    value_to_real(winner, &real);
    return value_real(real);
}

/* sum, avg, min and max, which skip undefined items. */
struct value builtin_summary(const struct builtin_call *call)
{
    bool adds = call->variant == SUMMARY_SUM || call->variant == SUMMARY_AVERAGE;
    enum operator_kind beats = call->variant == SUMMARY_MIN ? OP_LESS : OP_GREATER;
    struct value list = call->args[0], result = adds ? value_int(0) : value_undefined();
    size_t numbers = 0;

    if (list.type != VALUE_LIST)
        return strict_failure(list, list);
    for (size_t i = 0; i < list.list->count; i++) {
        struct value item = list_item(call->ev, list.list, i);

        if (item.type == VALUE_UNDEFINED)
            continue;
        if (!value_is_number(item))
            return value_error();
        if (numbers++ == 0)
            result = item;
        else
            result = adds ? operate(OP_ADD, result, item) : better_of(beats, result, item);
    }
    if (call->variant == SUMMARY_AVERAGE && numbers > 0)
        return operate(OP_DIVIDE, result, value_real((double)numbers));
    return result;
}

static bool comparison_spelled(struct value spelling, enum operator_kind *op)
{
    static const char *const spellings[] = {
        [OP_LESS] = "<",   [OP_LESS_EQUAL] = "<=", [OP_GREATER] = ">", [OP_GREATER_EQUAL] = ">=",
        [OP_EQUAL] = "==", [OP_NOT_EQUAL] = "!=",  [OP_IS] = "is",     [OP_ISNT] = "isnt",
    };

    for (size_t i = 0; spelling.type == VALUE_STRING && i < ARRAY_SIZE(spellings); i++) {
        *op = (enum operator_kind)i;
        if (strcmp(spelling.string, spellings[i]) == 0)
            return true;
    }
    return false;
}

/* The variant is true for allCompare and false for anyCompare. An undefined item ends either. */
struct value builtin_compare_items(const struct builtin_call *call)
{
    struct value list = call->args[1];
    enum operator_kind op;

    if (!comparison_spelled(call->args[0], &op))
        return strict_failure(call->args[0], call->args[0]);
    if (list.type != VALUE_LIST)
        return strict_failure(list, list);
    for (size_t i = 0; i < list.list->count; i++) {
        struct value holds = compare_item(call->ev, op, list.list, i, call->args[2]);

        if (holds.type == VALUE_UNDEFINED)
            return value_bool(false);
        if (holds.type != VALUE_BOOL || holds.integer != call->variant)
            return holds;
    }
    return value_bool(call->variant);
}
