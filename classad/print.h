/* print.h - values, expressions and ads as text. Everything appends to `out`, on any thread. */
#ifndef ALLOT_CLASSAD_PRINT_H
#define ALLOT_CLASSAD_PRINT_H

#include "base/buf.h"
#include "classad/picker.h"

/*
 * As HTCondor prints in each syntax. In the new one 1.5 is 1.500000000000000E+00 and =?= is `is`;
 * the old one is that of `condor_status -long`.
 */
void value_print(struct buf *out, struct value value, enum ad_syntax syntax);
void term_print(struct buf *out, const struct term *term, enum ad_syntax syntax);
/* In quotes if it needs them. */
void ad_name_print(struct buf *out, const char *name);
/* The expression, without its name. */
void ad_attr_print(struct buf *out, const struct ad_attr *attr, enum ad_syntax syntax);

/* One line of new syntax that parses back to exactly the same expression. */
void value_print_exact(struct buf *out, struct value value);
void ad_attr_print_exact(struct buf *out, const struct ad_attr *attr);

/* Which attributes to write. A NULL selection, or a zeroed one, means all. */
struct ad_selection {
    const struct ad_key *only; /* a projection, without repeats */
    size_t only_count;
    bool (*hides)(const struct ad_name *name);
    bool own_only; /* leave out the parent's */
    /* Unless NULL, it has just picked the first so many of `only` from the ad. */
    const struct ad_picker *picker;
    size_t picked_count;
};

/* Walks the selected attributes, as ad_next() does. */
bool ad_next_selected(struct ad_cursor *cursor, const struct ad_selection *selection,
                      struct ad_attr *attr);

/*
 * `Name = expression` lines that lose nothing, for the protocol and for storage, with no blank line
 * after them. ad_set_lines() reads them back with SYNTAX_NEW.
 */
void ad_print_exact(struct buf *out, const struct ad *ad, const struct ad_selection *selection);

#endif
