/* template.h - what `use CATEGORY : Name(arguments)` stands for. */
#ifndef ALLOT_CONFIG_TEMPLATE_H
#define ALLOT_CONFIG_TEMPLATE_H

#include "config/macro.h"

/* The caller frees both strings. */
struct template_use {
    char *title; /* "ROLE:Execute" */
    char *text;  /* with the arguments filled in */
};

typedef VEC(struct template_use) template_uses;

/*
 * Appends the templates that `list` names, even when it fails. The category TEMPLATE, which submit
 * files use, holds the macros called SUBMIT_TEMPLATE_name.
 */
int template_instantiate(struct macro_scope *scope, const char *category, const char *list,
                         template_uses *uses, struct allot_err *err);
/* "CATEGORY" or "CATEGORY:Name". */
bool template_exists(struct span title);

#endif
