/* condition.h - what follows `if` and `elif`. */
#ifndef ALLOT_CONFIG_CONDITION_H
#define ALLOT_CONFIG_CONDITION_H

#include "config/macro.h"

/* The release of HTCondor whose language this is: for `if version` and $(CONDOR_VERSION). */
#define HTCONDOR_LANGUAGE_VERSION "25.7.2"

int condition_test(struct macro_scope *scope, struct span condition, bool *truth,
                   struct allot_err *err);

/* true, yes, t, false, no or f, in any case. */
bool condition_truth_word(struct span word, bool *truth);

#endif
