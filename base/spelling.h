/* spelling.h - which known name a mistyped one was meant to be. Letter case is ignored. */
#ifndef ALLOT_BASE_SPELLING_H
#define ALLOT_BASE_SPELLING_H

#include <stddef.h>

/* Start from `{ typed }`. Both strings are borrowed. */
struct spelling {
    const char *typed;
    const char *nearest; /* NULL until a candidate is close enough to be what was meant */
    size_t edits;
};

/* Of equally close candidates, the first stays. */
void spelling_consider(struct spelling *spelling, const char *candidate);

#endif
