/*
 * ad_sort.h - ads in the order of expressions: numbers by size, and all else by its text, in which
 * node2 comes before node10. Ties stay as they came.
 */
#ifndef ALLOT_CLI_COMMON_AD_SORT_H
#define ALLOT_CLI_COMMON_AD_SORT_H

#include "classad/adfile.h"
#include "classad/eval.h"

typedef VEC(const struct expr *) exprvec;

void ads_sort(advec *ads, const exprvec *keys, struct evaluator *ev);

#endif
