/* forms.h - the readers and writers behind adfile.h, a file for each form. For classad/ alone. */
#ifndef ALLOT_CLASSAD_FORMS_H
#define ALLOT_CLASSAD_FORMS_H

#include "classad/adfile.h"
#include "classad/builder.h"

struct ad_reading {
    struct ad_store *store;
    const char *origin;
    ad_receiver *receive;
    void *context;
    struct allot_err *err;
};

/* Ends the builder and hands its ad to the receiver. `line` is where the ad began. */
int reading_deliver(const struct ad_reading *reading, struct ad_builder *builder, size_t line);
/* Puts the origin and line before the error. Returns -1. */
int reading_fail(const struct ad_reading *reading, size_t line);

/* Counts lines in a text that is read from start to end. Start from `{ text, 1 }`. */
struct line_counter {
    const char *counted;
    size_t line;
};

size_t line_of(struct line_counter *counter, const char *position);

/* Each reads a whole text. */
int new_form_read(const struct ad_reading *reading, struct span text);
int json_form_read(const struct ad_reading *reading, struct span text);
int xml_form_read(const struct ad_reading *reading, struct span text);

/* An attribute as a term, whether or not it has an expression. */
struct named_term {
    const struct ad_name *name;
    struct term term;
};

/* Each writes one ad, whose attributes are in order, and ends with a newline. */
void json_form_write(struct buf *out, const struct named_term *attrs, size_t count);
void xml_form_write(struct buf *out, const struct named_term *attrs, size_t count);

#endif
