/* macro_functions.h - the $FUNCTION(...) forms. Private to the expander. */
#ifndef ALLOT_CONFIG_MACRO_FUNCTIONS_H
#define ALLOT_CONFIG_MACRO_FUNCTIONS_H

#include "config/macro.h"

struct macro_call {
    struct macro_scope *scope;
    struct span function; /* as spelled, such as "INT" or "Fnx" */
    struct span body;     /* between the parentheses, not yet expanded */
    struct buf *out;
    struct allot_err *err;
};

typedef int macro_function(const struct macro_call *call);

/* NULL if there is none. Letter case counts. */
macro_function *macro_function_named(struct span name);

/* Appends the macro's expanded value. Returns 1, 0 if there is no such macro, or -1. */
int macro_value(struct macro_scope *scope, struct span name, struct buf *out,
                struct allot_err *err);
/* An argument is the name of a macro if there is one, and else stands for itself. */
int macro_argument(const struct macro_call *call, struct span argument, struct buf *out);

macro_function macro_file_parts, macro_basename, macro_dirname;

#endif
