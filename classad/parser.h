/* parser.h - text to terms, in an arena and without a store. For classad/ alone. */
#ifndef ALLOT_CLASSAD_PARSER_H
#define ALLOT_CLASSAD_PARSER_H

#include "classad/lexer.h"

/* The `op` of a term that has a name: what the name means where no attribute has it. */
enum special_name {
    NAME_ORDINARY,
    NAME_SELF,
    NAME_TARGET,
    NAME_PARENT,
    NAME_ROOT,
    NAME_CURRENT_TIME,
};

/* The `op` of a TERM_DEFAULT that was written `? :`, which binds as a conditional does. */
enum {
    DEFAULT_BINDS_LOOSELY = 1
};

/* All of `text` is one expression. Errors give the column. */
const struct term *parse_expression(struct arena *arena, struct span text, enum ad_syntax syntax,
                                    struct allot_err *err);

#endif
