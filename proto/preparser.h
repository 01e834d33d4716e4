/*
 * preparser.h - has a thread parse the very large ads of a message, before an event loop reads it.
 *
 * Senders take turns on that thread, each for some milliseconds or one long line.
 */
#ifndef ALLOT_PROTO_PREPARSER_H
#define ALLOT_PROTO_PREPARSER_H

#include "base/buf.h"
#include "base/vec.h"
#include "classad/preparsed.h"

struct event_base;
struct preparser;
struct preparse;

/* Borrows the store. */
struct preparser *preparser_create(struct event_base *events, struct ad_store *store);
/* After the end of every preparse. */
void preparser_destroy(struct preparser *preparser);

/* Start from `{ 0 }`, and fill one of the two. It borrows the texts. */
struct preparse_input {
    VEC(struct span) ads;   /* each as for ad_set_lines(), in new syntax */
    VEC(struct span) lines; /* each as for ad_set_line(), in old syntax */
};

/* Adds them only if one of the ads is too much for an event loop to parse. */
void preparse_input_add_ads(struct preparse_input *input, struct span ads);

/*
 * Takes over the input. `sender` is any address that stands for whoever caused the work. NULL if
 * the input is empty, and then `done` is not called.
 */
struct preparse *preparse_start(struct preparser *preparser, struct preparse_input input,
                                const void *sender, void (*done)(void *context), void *context);
/* The next three accept NULL. */
bool preparse_is_running(const struct preparse *preparse);
/* Once it is done: has the store use what it has parsed, or no longer. */
void preparse_lend(struct preparse *preparse, bool is_lent);
/* Calls nothing more. If it is still running, it takes over the buffer that holds the text. */
void preparse_end(struct preparse *preparse, struct buf *text);

#endif
