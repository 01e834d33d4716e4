/* pattern.h - an administrator's /regular expression/, with \1 in what replaces a match. */
#ifndef ALLOT_BASE_PATTERN_H
#define ALLOT_BASE_PATTERN_H

#include <stdbool.h>

#include "base/buf.h"
#include "base/err.h"

enum {
    PATTERN_STEPS_MAX = 100000 /* on one subject; past them, it does not match */
};

struct pattern;

/* NULL with `err` filled if it does not compile. */
struct pattern *pattern_create(const char *text, bool ignores_case, struct allot_err *err);
void pattern_destroy(struct pattern *pattern); /* accepts NULL */

/* If `subject` matches, appends `replacement` with \0 to \9 filled in. With "" `out` is unused. */
bool pattern_apply(const struct pattern *pattern, const char *subject, const char *replacement,
                   struct buf *out);

#endif
