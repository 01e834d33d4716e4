/*
 * builder.h - making ads: begin, set attributes, then finish or abandon. For the store's owner
 * only. Names and text are copied. A name that is set again takes the new value.
 */
#ifndef ALLOT_CLASSAD_BUILDER_H
#define ALLOT_CLASSAD_BUILDER_H

#include "classad/ad.h"

struct ad_builder;

struct ad_builder *ad_begin(struct ad_store *store);
/* Begins empty too. Lines that repeat those of `like`, which may be NULL, cost a comparison. */
struct ad_builder *ad_begin_like(struct ad_store *store, const struct ad *like);
/* Begins with the attributes and the parent of `ad`. */
struct ad_builder *ad_begin_copy(const struct ad *ad);
/* Begins an ad that inherits what it does not set, as a job does from its cluster. */
struct ad_builder *ad_begin_child(const struct ad *parent);

void ad_set_int(struct ad_builder *builder, const char *name, int64_t integer);
void ad_set_real(struct ad_builder *builder, const char *name, double real);
void ad_set_bool(struct ad_builder *builder, const char *name, bool truth);
void ad_set_string(struct ad_builder *builder, const char *name, const char *text);
/* Any value; a list's items are kept unevaluated, as they print. */
void ad_set_value(struct ad_builder *builder, const char *name, struct value value);
/* `attr` and `from` belong to the builder's store. */
void ad_set_attr(struct ad_builder *builder, const char *name, const struct ad_attr *attr);
void ad_set_all(struct ad_builder *builder, const struct ad *from);
/*
 * Sets those attributes of `ad` that `before` has otherwise. False, with nothing set, unless the
 * two have the same names in the same order, and no parent.
 */
bool ad_set_changes(struct ad_builder *builder, const struct ad *ad, const struct ad *before);
/* An inherited attribute stays. */
void ad_unset(struct ad_builder *builder, const char *name);

/* As ad_text(), of what has been set. Borrowed until the builder next changes. */
const char *ad_text_so_far(const struct ad_builder *builder, const char *name);

/*
 * Moves the attributes that `picks` into an ad of their own, which is NULL if there are none. The
 * answer for a name must never change, since it is remembered.
 */
const struct ad *ad_extract(struct ad_builder *builder, bool (*picks)(const struct ad_name *name));

/* These read outside input and enforce the limits. After a failure the builder is as it was. */
int ad_set_text(struct ad_builder *builder, const char *name, struct span expression,
                enum ad_syntax syntax, struct allot_err *err);
/* One `Name = expression`. */
int ad_set_line(struct ad_builder *builder, struct span line, enum ad_syntax syntax,
                struct allot_err *err);
/* Takes such lines from the first on, while they need no parser. Returns how many it took. */
size_t ad_set_easy_lines(struct ad_builder *builder, const struct span *lines, size_t count,
                         enum ad_syntax syntax);
/*
 * Cuts such lines off `text` up to and including a blank one, and adds their number to `*line`.
 * Returns 1 after a blank line, 0 at the end of the text, or -1 with `*line` at the bad one.
 * A line that starts with # is skipped, and one that starts with ** or -- counts as blank.
 */
int ad_set_lines(struct ad_builder *builder, struct span *text, enum ad_syntax syntax, size_t *line,
                 struct allot_err *err);

/* Both end the builder. The caller releases the ad. */
const struct ad *ad_finish(struct ad_builder *builder);
void ad_abandon(struct ad_builder *builder); /* accepts NULL */

#endif
