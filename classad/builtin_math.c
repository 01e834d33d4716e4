/* builtin_math.c - types, conversions and arithmetic. */
#include <math.h>

#include "classad/builtin.h"
#include "classad/operators.h"

/* For a real that does not fit, what the processor gives HTCondor. */
static struct value truncated(double real)
{
    int64_t integer = INT64_MIN;

    value_to_int(value_real(real), &integer);
    return value_int(integer);
}

struct value builtin_is_type(const struct builtin_call *call)
{
    return value_bool(call->args[0].type == (enum value_type)call->variant);
}

struct value builtin_int(const struct builtin_call *call)
{
    struct value value = call->args[0];
    double real;

    if (value.type == VALUE_INT || value.type == VALUE_UNDEFINED)
        return value;
    return convert_to_real(value, &real) ? truncated(real) : value_error();
}

struct value builtin_real(const struct builtin_call *call)
{
    double real;

    if (call->args[0].type == VALUE_UNDEFINED)
        return value_undefined();
    return convert_to_real(call->args[0], &real) ? value_real(real) : value_error();
}

struct value builtin_bool(const struct builtin_call *call)
{
    struct value value = call->args[0];
    double real;

    if (value.type == VALUE_STRING && strcasecmp(value.string, "true") == 0)
        return value_bool(true);
    if (value.type == VALUE_STRING && strcasecmp(value.string, "false") == 0)
        return value_bool(false);
    if (value.type == VALUE_STRING || value.type == VALUE_UNDEFINED)
        return value_undefined();
    if (value.type == VALUE_ABSTIME || !convert_to_real(value, &real))
        return value_error();
    return value_bool(real != 0);
}

struct value builtin_round(const struct builtin_call *call)
{
    double real;

    if (call->args[0].type == VALUE_INT)
        return call->args[0];
    if (!convert_to_real(call->args[0], &real))
        return value_error();
    if (call->variant == ROUND_TO_EVEN)
        return truncated(rint(real));
    return truncated(call->variant == ROUND_UP ? ceil(real) : floor(real));
}

struct value builtin_pow(const struct builtin_call *call)
{
    double base, exponent;

    if (!convert_to_real(call->args[0], &base) || !convert_to_real(call->args[1], &exponent))
        return value_error();
    if (call->args[0].type == VALUE_INT && call->args[1].type == VALUE_INT && exponent >= 0)
        return truncated(pow(base, exponent) + 0.5); /* so HTCondor's pow(-2, 3) is -7 */
    return value_real(pow(base, exponent));
}

static struct value next_multiple(struct value amount, double real_amount, struct value step)
{
    const double negligible_step = 1e-8;
    double real_step;

    if (!convert_to_real(step, &real_step))
        return value_error();
    if (fabs(real_step) <= negligible_step)
        return amount;
    if (amount.type == VALUE_INT && step.type == VALUE_INT) {
        struct value padded = operate(OP_SUBTRACT, operate(OP_ADD, amount, step), value_int(1));

        return operate(OP_MULTIPLY, operate(OP_DIVIDE, padded, step), step);
    }
    return value_real(ceil(real_amount / real_step) * real_step);
}

/* With a list: its first item that is large enough, else a multiple of its last. */
struct value builtin_quantize(const struct builtin_call *call)
{
    struct value step = call->args[1];
    double amount, size;

    if (!convert_to_real(call->args[0], &amount))
        return value_error();
    if (step.type == VALUE_LIST) {
        const struct list *sizes = step.list;

        step = value_int(0);
        for (size_t i = 0; i < sizes->count; i++) {
            step = list_item(call->ev, sizes, i);
            if (!convert_to_real(step, &size))
                return value_error();
            if (size >= amount)
                return step;
        }
    }
    return next_multiple(call->args[0], amount, step);
}

struct value builtin_random(const struct builtin_call *call)
{
    struct value bound = call->count > 0 ? call->args[0] : value_real(1);

    if (bound.type == VALUE_INT && bound.integer > 0)
        return value_int((int64_t)rng_below(&call->ev->rng, (uint64_t)bound.integer));
    if (bound.type == VALUE_REAL && bound.real > 0)
        return value_real(bound.real * rng_fraction(&call->ev->rng));
    return value_error();
}
