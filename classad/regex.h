/* regex.h - PCRE2 under the evaluator's limits, with recent patterns kept. For classad/ alone. */
#ifndef ALLOT_CLASSAD_REGEX_H
#define ALLOT_CLASSAD_REGEX_H

#include "classad/evaluator.h"

struct regex;

/* `options` may hold i, m, s and x. NULL for a bad pattern. Valid until the next call. */
struct regex *regex_compile(struct evaluator *ev, const char *pattern, const char *options);

/*
 * Returns the number of groups up to the last that took part, the whole match being group 0;
 * 0 if there is no match from `start` on; or -1 on failure.
 */
int regex_match(struct evaluator *ev, struct regex *regex, struct span subject, size_t start);
/* Of the last match. */
struct span regex_group(const struct regex *regex, struct span subject, int group);

void regex_cache_destroy(struct regex_cache *cache); /* accepts NULL */

#endif
