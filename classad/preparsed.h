/*
 * preparsed.h - expressions that were parsed on another thread, so that a store's owner need not.
 *
 * Each is known by where its text lies, which must stay there unchanged.
 */
#ifndef ALLOT_CLASSAD_PREPARSED_H
#define ALLOT_CLASSAD_PREPARSED_H

#include "classad/ad_store.h"
#include "classad/expr.h"

enum {
    LOOP_PARSES_BYTES_MAX = 96 << 10 /* of one ad: at worst 15 ms, and four times a usual slot */
};

struct preparsed;

/* These four are for any one thread. */
struct preparsed *preparsed_create(void);
void preparsed_destroy(struct preparsed *preparsed); /* accepts NULL */
/* Parses what ad_set_line() would. False if that would fail. */
bool preparsed_add_line(struct preparsed *preparsed, struct span line, enum ad_syntax syntax);
/*
 * Cuts a line off ads in new syntax, and returns its length. It is parsed if it ends past the limit
 * in its ad. Where ad_set_lines() would fail, the rest is cut off too.
 */
size_t preparsed_add_next_line(struct preparsed *preparsed, struct span *ads);

/* Until the next call, the store takes what it finds there, errors too. NULL is for nothing. */
void ad_store_use_preparsed(struct ad_store *store, struct preparsed *preparsed);
/* Hands over the longest of those when they end, as even free() takes long. NULL is for none. */
void ad_store_free_with(struct ad_store *store, void (*dispose)(void *context, void *memory),
                        void *context);

#endif
