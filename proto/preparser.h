/*
 * preparser.h - has a thread parse the very large ads of a message, before an event loop reads it.
 *
 * Such messages take turns on the one thread. No other waits for them.
 */
#ifndef ALLOT_PROTO_PREPARSER_H
#define ALLOT_PROTO_PREPARSER_H

#include "base/buf.h"
#include "base/vec.h"
#include "classad/preparsed.h"

enum {
    LOOP_PARSES_BYTES_MAX = 96 << 10 /* of one ad: at worst 15 ms, and four times a usual slot */
};

struct event_base;
struct preparser;
struct preparse;

/* Borrows the store. */
struct preparser *preparser_create(struct event_base *events, struct ad_store *store);
/* After the end of every preparse. Accepts NULL. */
void preparser_destroy(struct preparser *preparser);

/* Takes over `texts`, and borrows what they point to. */
struct preparse_input {
    VEC(struct span) texts;
    enum ad_syntax syntax;
    void (*add)(struct preparsed *preparsed, struct span text, enum ad_syntax syntax);
};

/* NULL if there are no texts, and then `done` is not called. */
struct preparse *preparse_start(struct preparser *preparser, struct preparse_input input,
                                void (*done)(void *context), void *context);
/* The next three accept NULL. */
bool preparse_is_running(const struct preparse *preparse);
/* Once it is done: has the store use what it has parsed, or no longer. */
void preparse_lend(struct preparse *preparse, bool is_lent);
/* Calls nothing more. If it is still running, it takes over the buffer that holds the text. */
void preparse_end(struct preparse *preparse, struct buf *text);

#endif
