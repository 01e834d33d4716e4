/* wire_ad.h - ads in CEDAR: a count, that many lines in old syntax, and two empty strings. */
#ifndef ALLOT_PROTO_CEDAR_WIRE_AD_H
#define ALLOT_PROTO_CEDAR_WIRE_AD_H

#include "classad/adfile.h"
#include "classad/builder.h"
#include "proto/cedar/wire.h"
#include "proto/preparser.h"

/*
 * Adds the next ad's attributes to `builder`. One that does not parse becomes `error`; then the
 * result is 1, and `err` gives names, never values. After -1, the message can be read on unless the
 * wire is faulty.
 */
int wire_get_attributes(struct wire *wire, struct ad_builder *builder, struct allot_err *err);
/* The next ad's Name if that is a plain string, or else an empty span. It reads nothing. */
struct span wire_peek_name(struct wire *wire);
/* What of a new message is too much for an event loop to parse, mostly nothing. It reads nothing.
 */
struct preparse_input wire_large_ads(struct wire *wire);
/* For a request, all of which must parse. The caller releases it. NULL with `err` filled. */
const struct ad *wire_get_ad(struct wire *wire, struct ad_store *store, struct allot_err *err);

/*
 * Old syntax cannot say everything. An attribute whose name it cannot spell is left out, and a
 * value that would not parse goes as `error`, so that one odd ad never spoils a whole answer.
 */
void wire_put_ad(struct wire *wire, const struct ad *ad, const struct ad_selection *selection);
/* Ends the builder, and the message with its ad. */
void wire_send_ad(struct wire *wire, struct ad_builder *builder);

/*
 * A negotiator's lists are one ad, without the two strings, in which the number of each item
 * follows the names of its attributes: Name1, Priority1, Name2.
 */
struct numbered_list {
    size_t count_at;
    int64_t lines;
    size_t items;
};

struct numbered_list wire_begin_numbered(struct wire *wire);
void wire_put_numbered(struct wire *wire, struct numbered_list *list, const struct ad *item);
/* Ends the builder of the attributes that have no number, and the message. */
void wire_end_numbered(struct wire *wire, struct numbered_list *list, struct ad_builder *others);
/* Appends the items. What does not parse becomes `error`. */
int wire_get_numbered(struct wire *wire, struct ad_store *store, advec *items,
                      struct allot_err *err);

#endif
