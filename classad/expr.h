/* expr.h - parsed expressions. They are immutable and counted, and equal text is parsed once. */
#ifndef ALLOT_CLASSAD_EXPR_H
#define ALLOT_CLASSAD_EXPR_H

#include "base/err.h"
#include "base/text.h"
#include "classad/ad_store.h"

enum ad_syntax {
    SYNTAX_NEW, /* strings have C's escapes: `allot eval`, [ ] files, Allot's protocol */
    SYNTAX_OLD, /* a backslash escapes only a quote: long files, knobs, submit files, CEDAR */
};

enum {
    EXPR_BYTES_MAX = 4 << 20,
    EXPR_DEPTH_MAX = 500, /* a chain of && or of || counts as one level */
};

struct expr;

/* Returns a reference for expr_release(), or NULL with the column and cause in `err`. */
const struct expr *expr_parse(struct ad_store *store, struct span text, enum ad_syntax syntax,
                              struct allot_err *err);
/* Both accept NULL. */
const struct expr *expr_keep(const struct expr *expr);
void expr_release(const struct expr *expr);

/* These two are borrowed from the expression. */
const char *expr_source(const struct expr *expr);
size_t expr_source_len(const struct expr *expr);
const struct term *expr_term(const struct expr *expr);
/* Whether its source is one line with no backslash, and so reads the same in either syntax. */
bool expr_is_portable(const struct expr *expr);

/* Whether the text would parse. Needs no store. */
int expr_check(struct span text, enum ad_syntax syntax, struct allot_err *err);

#endif
