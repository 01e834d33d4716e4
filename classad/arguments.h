/*
 * arguments.h - the quoting of a job's Arguments and Environment: words split at white space,
 * single quotes protect it, and two of them inside quotes stand for one.
 */
#ifndef ALLOT_CLASSAD_ARGUMENTS_H
#define ALLOT_CLASSAD_ARGUMENTS_H

#include "base/buf.h"
#include "base/text.h"

/* Appends to `words`. False if a quote never closes. */
bool arguments_split(const char *text, strvec *words);
/* Appends one word, after a space unless `out` is empty, quoted exactly as HTCondor does. */
void arguments_add(struct buf *out, const char *word);

#endif
