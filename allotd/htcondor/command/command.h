/* command.h - a command of HTCondor's protocol, and what its handler is given and returns. */
#ifndef ALLOT_ALLOTD_HTCONDOR_COMMAND_COMMAND_H
#define ALLOT_ALLOTD_HTCONDOR_COMMAND_COMMAND_H

#include "allotd/htcondor/common/htcondor.h"

enum command_result {
    COMMAND_FAILED = -1, /* what err_set() returns */
    COMMAND_CLOSE,
    COMMAND_KEEP_OPEN, /* for more commands */
    COMMAND_STREAMING, /* the reply goes on as fast as it is read */
    COMMAND_ATTACHED,  /* the handler keeps the connection, and sets its deadline */
};

/* The rest of a long reply, or of what a handler that keeps the connection has to do. */
struct reply_stream {
    /* Sends some more, and returns COMMAND_STREAMING until that was all. */
    enum command_result (*send_more)(void *state, struct cedar_connection *connection);
    void (*end)(void *state);
    void *state;
    /* Takes each later message. If it is NULL, there may be none. */
    int (*hear)(void *state, struct wire *wire, struct allot_err *err);
};

/* A command from a peer that has the right to it. */
struct incoming_command {
    struct htcondor *htcondor;
    const struct command_entry *entry;
    const struct peer *peer;
    const struct identity *identity;
    struct wire *wire;                   /* holds the payload, and takes the reply */
    struct reply_stream *stream;         /* for the handler to fill in */
    struct cedar_connection *connection; /* lasts until the stream ends */
};

typedef enum command_result command_handler(const struct incoming_command *in,
                                            struct allot_err *err);

struct command_entry {
    struct command_rule rule;
    command_handler *handle;
    union {
        const char *type;    /* of the ads that it is about; NULL if its payload says */
        const char *feature; /* that it belongs to, if that is not supported */
        int change;          /* an enum change_kind */
    };
};

typedef VEC(struct command_entry) command_table;

/* clang-format off */
#define RULE(number, level) { number, #number, PERMIT_##level, .has_no_payload = false }
#define BARE_RULE(number, level) { number, #number, PERMIT_##level, .has_no_payload = true }
#define OPEN_RULE(number, level) { number, #number, PERMIT_##level, .is_open = true }
/* clang-format on */

static inline void command_table_add(command_table *table, const struct command_entry *entries,
                                     size_t count)
{
    for (size_t i = 0; i < count; i++)
        vec_push(table, entries[i]);
}

#endif
