/* numbering.h - numbers runs of words from 0, as they are first seen. Start from `{ 0 }`. */
#ifndef ALLOT_BASE_NUMBERING_H
#define ALLOT_BASE_NUMBERING_H

#include "base/arena.h"
#include "base/hashset.h"
#include "base/vec.h"

typedef VEC(uint64_t) wordvec;

/* Appends the text so that equal words mean equal texts. NULL differs from every text. */
void words_add_text(wordvec *words, const char *text);

struct numbering {
    struct hashset runs;
    struct arena memory;
};

/* A run that is new gets the count of those before it. */
uint32_t number_of(struct numbering *numbering, const uint64_t *words, size_t count);
/* About how many bytes one more run of `count` words takes. */
size_t numbering_cost(size_t count);
void numbering_free(struct numbering *numbering);

#endif
