#include "classad/operators.h"

#include <math.h>

#include "classad/evaluator.h"
#include "classad/times.h"

enum comparison_outcome {
    BELOW = 1,
    SAME = 2,
    ABOVE = 4,
    UNORDERED = 8, /* a NaN */
};

static const unsigned char orders_accepted[] = {
    [OP_LESS] = BELOW,    [OP_LESS_EQUAL] = BELOW | SAME,
    [OP_GREATER] = ABOVE, [OP_GREATER_EQUAL] = ABOVE | SAME,
    [OP_EQUAL] = SAME,    [OP_NOT_EQUAL] = BELOW | ABOVE | UNORDERED,
};

#define ORDER_OF(a, b) ((a) < (b) ? BELOW : (a) > (b) ? ABOVE : (a) == (b) ? SAME : UNORDERED)

static bool is_whole(struct value value)
{
    return value.type == VALUE_INT || value.type == VALUE_BOOL;
}

static struct value compare(enum operator_kind op, struct value left, struct value right)
{
    enum comparison_outcome order;
    double a, b;

    if ((is_whole(left) && is_whole(right)) ||
        (left.type == VALUE_ABSTIME && right.type == VALUE_ABSTIME)) {
        order = ORDER_OF(left.integer, right.integer);
    } else if (left.type == VALUE_STRING && right.type == VALUE_STRING) {
        int difference = strcasecmp(left.string, right.string);

        order = ORDER_OF(difference, 0);
    } else if (value_to_real(left, &a) && value_to_real(right, &b)) {
        order = ORDER_OF(a, b);
    } else if (left.type == VALUE_RELTIME && right.type == VALUE_RELTIME) {
        order = ORDER_OF(left.real, right.real);
    } else {
        return strict_failure(left, right);
    }
    return value_bool(orders_accepted[op] & order);
}

/* =?= if `wanted` is true, else =!=. */
static struct value identical(struct value left, struct value right, bool wanted)
{
    if (left.type != right.type)
        return value_bool(!wanted);
    switch (left.type) {
    case VALUE_UNDEFINED:
    case VALUE_ERROR:
        return value_bool(wanted);
    case VALUE_BOOL:
    case VALUE_INT:
        return value_bool((left.integer == right.integer) == wanted);
    case VALUE_REAL:
    case VALUE_RELTIME:
        return value_bool((left.real == right.real) == wanted);
    case VALUE_STRING:
        return value_bool((strcmp(left.string, right.string) == 0) == wanted);
    case VALUE_ABSTIME:
        return value_bool((left.integer == right.integer && left.utc_offset == right.utc_offset) ==
                          wanted);
    case VALUE_LIST: /* HTCondor holds a computed list and a written one to be of different types */
        if ((left.list->scope == NULL) != (right.list->scope == NULL))
            return value_bool(!wanted);
        return value_error();
    default:
        return value_error();
    }
}

/* Wraps on overflow. */
static struct value integer_arithmetic(enum operator_kind op, int64_t a, int64_t b)
{
    switch (op) {
    case OP_ADD:
        return value_int((int64_t)((uint64_t)a + (uint64_t)b));
    case OP_SUBTRACT:
        return value_int((int64_t)((uint64_t)a - (uint64_t)b));
    case OP_MULTIPLY:
        return value_int((int64_t)((uint64_t)a * (uint64_t)b));
    default:
        if (b == 0)
            return value_error();
        if (a == INT64_MIN && b == -1)
            return value_int(op == OP_DIVIDE ? INT64_MAX : 0);
        return value_int(op == OP_DIVIDE ? a / b : a % b);
    }
}

static struct value real_arithmetic(enum operator_kind op, double a, double b)
{
    double result;

    switch (op) {
    case OP_ADD:
        result = a + b;
        break;
    case OP_SUBTRACT:
        result = a - b;
        break;
    case OP_MULTIPLY:
        result = a * b;
        break;
    case OP_DIVIDE:
        result = a / b;
        break;
    default:
        return value_error();
    }
    return result == INFINITY ? value_error() : value_real(result); /* -infinity is a value */
}

static struct value shifted_time(enum operator_kind op, struct value time, double seconds)
{
    int64_t whole;

    if (!value_to_int(value_real(seconds), &whole))
        return value_error();
    time.integer = integer_arithmetic(op, time.integer, whole).integer;
    return time;
}

static struct value time_arithmetic(enum operator_kind op, struct value left, struct value right)
{
    bool additive = op == OP_ADD || op == OP_SUBTRACT;
    double factor;

    if (left.type == VALUE_BOOL || right.type == VALUE_BOOL)
        return strict_failure(left, right);
    if (additive && left.type == VALUE_ABSTIME && right.type == VALUE_RELTIME)
        return shifted_time(op, left, right.real);
    if (op == OP_ADD && left.type == VALUE_RELTIME && right.type == VALUE_ABSTIME)
        return shifted_time(op, right, left.real);
    if (additive && left.type == VALUE_RELTIME && right.type == VALUE_RELTIME)
        return value_reltime(op == OP_ADD ? left.real + right.real : left.real - right.real);
    if (op == OP_SUBTRACT && left.type == VALUE_ABSTIME && right.type == VALUE_ABSTIME)
        return value_reltime((double)left.integer - (double)right.integer);
    if (op == OP_MULTIPLY && right.type == VALUE_RELTIME && value_to_real(left, &factor))
        return value_reltime(factor * right.real);
    if ((op == OP_MULTIPLY || op == OP_DIVIDE) && left.type == VALUE_RELTIME &&
        value_to_real(right, &factor))
        return value_reltime(op == OP_MULTIPLY ? left.real * factor : left.real / factor);
    return strict_failure(left, right);
}

static struct value arithmetic(enum operator_kind op, struct value left, struct value right)
{
    double a, b;

    if (is_whole(left) && is_whole(right))
        return integer_arithmetic(op, left.integer, right.integer);
    if (value_to_real(left, &a) && value_to_real(right, &b))
        return real_arithmetic(op, a, b);
    return time_arithmetic(op, left, right);
}

static int64_t bitwise(enum operator_kind op, int64_t a, int64_t b)
{
    int shift = (int)(b & 63); /* as the processor does it for HTCondor */

    switch (op) {
    case OP_BIT_AND:
        return a & b;
    case OP_BIT_OR:
        return a | b;
    case OP_BIT_XOR:
        return a ^ b;
    case OP_SHIFT_LEFT:
        return (int64_t)((uint64_t)a << shift);
    case OP_SHIFT_RIGHT:
        return a >= 0 ? a >> shift : a >> (b < 0 ? 0 : b > 63 ? 63 : b);
    default: /* HTCondor shifts a negative number by one place, and then by the rest */
        return a >= 0 ? a >> shift : (int64_t)((uint64_t)a >> 1 >> ((shift + 63) & 63));
    }
}

struct value operate(enum operator_kind op, struct value left, struct value right)
{
    if (op <= OP_NOT_EQUAL)
        return compare(op, left, right);
    if (op <= OP_ISNT)
        return identical(left, right, op == OP_IS);
    if (op <= OP_MODULO)
        return arithmetic(op, left, right);
    if (left.type == VALUE_INT && right.type == VALUE_INT)
        return value_int(bitwise(op, left.integer, right.integer));
    return strict_failure(left, right);
}

struct value operate_unary(enum operator_kind op, struct value operand)
{
    bool fractional = operand.type == VALUE_REAL || operand.type == VALUE_RELTIME;
    bool truth;

    if (op == OP_NOT && value_to_bool(operand, &truth))
        return value_bool(!truth);
    if (op == OP_PLUS && (operand.type == VALUE_INT || fractional))
        return operand;
    if (op == OP_NEGATE && operand.type == VALUE_INT)
        return integer_arithmetic(OP_SUBTRACT, 0, operand.integer);
    if (op == OP_NEGATE && fractional)
        return (struct value){ .type = operand.type, .real = -operand.real };
    if (op == OP_BIT_NOT && operand.type == VALUE_INT)
        return value_int(~operand.integer);
    return strict_failure(operand, operand);
}
