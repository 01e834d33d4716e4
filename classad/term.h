/* term.h - the tree of a parsed expression, for code that analyses one. Terms are read-only. */
#ifndef ALLOT_CLASSAD_TERM_H
#define ALLOT_CLASSAD_TERM_H

#include "classad/name.h"
#include "classad/value.h"

enum term_kind {
    TERM_LITERAL,
    TERM_ATTRIBUTE,   /* name: in MY, else in TARGET */
    TERM_MY,          /* MY.name; the operand keeps the prefix's spelling */
    TERM_TARGET,      /* TARGET.name; likewise */
    TERM_SCOPE,       /* MY, TARGET, parent and the like, standing alone */
    TERM_ABSOLUTE,    /* .name */
    TERM_SELECT,      /* operand.name */
    TERM_SUBSCRIPT,   /* operand[operand] */
    TERM_PARENTHESES, /* one operand */
    TERM_UNARY,       /* op, and one operand */
    TERM_BINARY,      /* op, and two operands */
    TERM_AND,         /* two or more operands */
    TERM_OR,          /* two or more operands */
    TERM_CONDITIONAL, /* a ? b : c */
    TERM_DEFAULT,     /* a ?: b */
    TERM_CALL,        /* name(operands) */
    TERM_LIST,        /* { operands } */
    TERM_RECORD,      /* [ operands ], each a TERM_FIELD */
    TERM_FIELD,       /* name = operand */
};

enum operator_kind {
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_IS,
    OP_ISNT,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_MODULO,
    OP_BIT_AND,
    OP_BIT_OR,
    OP_BIT_XOR,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_SHIFT_RIGHT_UNSIGNED,
    OP_PLUS,
    OP_NEGATE,
    OP_NOT,
    OP_BIT_NOT,
};

struct term {
    uint8_t kind;    /* an enum term_kind */
    uint8_t op;      /* an enum operator_kind; private to the evaluator in a scope or a call */
    uint16_t height; /* of the tree, a leaf being 1 */
    uint32_t count;  /* of operands */
    union {
        struct value literal;
        struct {
            const struct ad_name *name;
            const struct term *operands;
        };
    };
};

static inline const struct term *term_without_parentheses(const struct term *term)
{
    while (term->kind == TERM_PARENTHESES)
        term = term->operands;
    return term;
}

/* What a result depends on, beside the attributes that the term names. */
enum term_reads {
    READS_CLOCK = 1 << 0,   /* time(), CurrentTime */
    READS_RANDOM = 1 << 1,  /* random() */
    READS_HOST = 1 << 2,    /* a function from evaluator_define() */
    READS_UNKNOWN = 1 << 3, /* attributes that only evaluation reveals: eval(), TARGET[x] */
    /* countMatches() and the like: any name that it reaches, however deep, may be of either ad. */
    READS_BOTH_SIDES = 1 << 4,
};

enum term_side {
    SIDE_EITHER, /* MY if it has the attribute, else TARGET */
    SIDE_MY,
    SIDE_TARGET,
};

typedef void term_visitor(void *context, enum term_side side, const struct ad_name *name);

/*
 * Calls `visit`, unless NULL, for each attribute that the term may read, repeats included, and
 * returns its enum term_reads bits. It does not follow those attributes into any ad.
 */
unsigned term_reads(const struct term *term, term_visitor *visit, void *context);

/* The first function in the term that is not built in, or NULL. */
const struct ad_name *term_foreign_function(const struct term *term);

#endif
