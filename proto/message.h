/*
 * message.h - the frames of Allot's protocol, which docs/protocol.md describes. No I/O.
 *
 *     allot/1 KIND TAG VERB FIELD_BYTES BODY_BYTES \n  fields  body
 *
 * Either side may send a request. Its answer is any number of parts, then one reply or failure,
 * all with the request's tag. Bigger things than a body holds travel as several messages.
 */
#ifndef ALLOT_PROTO_MESSAGE_H
#define ALLOT_PROTO_MESSAGE_H

#include "classad/adfile.h"
#include "classad/builder.h"
#include "proto/preparser.h"

enum {
    MESSAGE_VERB_MAX = 32, /* lower-case letters, digits and dashes */
    MESSAGE_HEADER_MAX = 96,
    MESSAGE_FIELDS_MAX = 1 << 20,
    MESSAGE_BODY_MAX = 32 << 20,
    MESSAGE_PART_BYTES = 64 << 10, /* a good size for one piece of something long */
};

enum message_kind {
    MESSAGE_REQUEST,
    MESSAGE_NOTICE, /* a request that gets no answer */
    MESSAGE_PART,
    MESSAGE_REPLY,
    MESSAGE_FAILURE, /* the body is the reason, for a person to read */
};

#define NO_BODY ((struct span){ "", 0 })

/* As received. All of it is borrowed for the length of a callback. */
struct message {
    enum message_kind kind;
    uint32_t tag;
    const char *verb;
    const struct ad *fields; /* never NULL */
    struct span body;        /* bytes, or ads */
};

/* To be sent. Whoever is given this ends `fields`, and copies the rest. Both may be left zero. */
struct payload {
    struct ad_builder *fields;
    struct span body;
};

#define NO_PAYLOAD ((struct payload){ 0 })

static inline struct span body_of(const struct buf *buf)
{
    return (struct span){ buf_text(buf), buf->len };
}

/* Ads in a body are the lines of ad_print_exact(), and a blank line after each ad. */
void body_add_ad(struct buf *body, const struct ad *ad, const struct ad_selection *selection);

/* Start from the first two, and zeros. Errors name the ad by its number. */
struct body_reader {
    struct ad_store *store;
    struct span rest;
    const struct ad *last; /* the caller releases it at the end */
    size_t count;
};

/* While there is a `rest`. Returns the new `last`, which is NULL after a failure. */
const struct ad *body_reader_next(struct body_reader *reader, struct allot_err *err);
int body_read_ads(struct ad_store *store, struct span body, ad_receiver *receive, void *context,
                  struct allot_err *err);
/* Appends to `ads`; after a failure it holds those before the fault. */
int body_load_ads(struct ad_store *store, struct span body, advec *ads, struct allot_err *err);

/* What follows is for the two ends of a connection. */

struct frame_header {
    enum message_kind kind;
    uint32_t tag;
    char verb[MESSAGE_VERB_MAX + 1];
    size_t header_len;
    size_t fields_len;
    size_t body_len;
};

static inline size_t frame_len(const struct frame_header *header)
{
    return header->header_len + header->fields_len + header->body_len;
}

/* Returns 1 if `input` starts with a whole header, 0 if it may yet, and -1 if it never will. */
int frame_read_header(struct span input, struct frame_header *header, struct allot_err *err);
/* `frame` has frame_len() bytes. The caller releases the message's fields. */
int frame_read(struct ad_store *store, const struct frame_header *header, const char *frame,
               struct message *message, struct allot_err *err);
/* What of a request's frame is too much for an event loop to parse. Mostly nothing. */
struct preparse_input frame_large_ads(const struct frame_header *header, const char *frame);
/* Appends a whole frame. Fails, and appends nothing, if the payload is past the limits. */
int frame_write(struct buf *out, enum message_kind kind, uint32_t tag, const char *verb,
                struct payload payload, struct allot_err *err);

#endif
