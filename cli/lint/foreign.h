/* foreign.h - HTCondor's knobs that are not in Allot's table. */
#ifndef ALLOT_CLI_LINT_FOREIGN_H
#define ALLOT_CLI_LINT_FOREIGN_H

#include "cli/lint/checks.h"

struct foreign_knobs {
    enum standing standing;
    const char *patterns; /* as lint_fits_any() takes them */
    const char *advice;   /* for those that are unsupported: what is lost, and what to do */
};

/* NULL if none of HTCondor's knobs looks like this. */
const struct foreign_knobs *foreign_find(const char *name);
/* Whether it is known by its very name, and not only by its family. */
bool foreign_is_named(const char *name);
/* Whether `prefix.KNOB` is for an HTCondor program that Allot does not stand in for. */
bool foreign_is_subsystem(const char *prefix);

#endif
