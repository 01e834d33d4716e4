/*
 * preparsed.h - expressions that were parsed on another thread, so that a store's owner need not.
 *
 * Each is known by where its text lies, which must stay there unchanged.
 */
#ifndef ALLOT_CLASSAD_PREPARSED_H
#define ALLOT_CLASSAD_PREPARSED_H

#include "classad/ad_store.h"
#include "classad/expr.h"

struct preparsed;

/* These four are for any one thread. */
struct preparsed *preparsed_create(void);
void preparsed_destroy(struct preparsed *preparsed); /* accepts NULL */
/* Parses what ad_set_line() would. */
void preparsed_add_line(struct preparsed *preparsed, struct span line, enum ad_syntax syntax);
/* Parses what ad_set_lines() would, for all the ads in the text. */
void preparsed_add_lines(struct preparsed *preparsed, struct span text, enum ad_syntax syntax);

/* Until the next call, the store takes what it finds there, errors too. NULL is for nothing. */
void ad_store_use_preparsed(struct ad_store *store, struct preparsed *preparsed);

#endif
