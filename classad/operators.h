/* operators.h - what the operators make of values. For classad/ alone. */
#ifndef ALLOT_CLASSAD_OPERATORS_H
#define ALLOT_CLASSAD_OPERATORS_H

#include "classad/term.h"

struct value operate(enum operator_kind op, struct value left, struct value right);
struct value operate_unary(enum operator_kind op, struct value operand);

/* The result for operands that do not suit: UNDEFINED if one is and neither is ERROR, else ERROR.
 */
static inline struct value strict_failure(struct value left, struct value right)
{
    if (left.type == VALUE_ERROR || right.type == VALUE_ERROR)
        return value_error();
    return left.type == VALUE_UNDEFINED || right.type == VALUE_UNDEFINED ? value_undefined()
                                                                         : value_error();
}

#endif
