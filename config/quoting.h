/*
 * quoting.h - HTCondor's two ways to write a list of words, such as a program's arguments.
 * Text in double quotes is in the new syntax: single quotes group, and a quote is escaped by
 * doubling it. Any other is in the old, where white space always separates.
 */
#ifndef ALLOT_CONFIG_QUOTING_H
#define ALLOT_CONFIG_QUOTING_H

#include "base/err.h"
#include "base/text.h"

static inline bool quoting_is_new(const char *text)
{
    return text[0] == '"';
}

/* Appends to `words`, even when it fails. */
int quoting_split(const char *text, strvec *words, struct allot_err *err);

#endif
