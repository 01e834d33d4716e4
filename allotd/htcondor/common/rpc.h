/* rpc.h - one command to one of HTCondor's daemons, on a connection of its own. */
#ifndef ALLOT_ALLOTD_HTCONDOR_COMMON_RPC_H
#define ALLOT_ALLOTD_HTCONDOR_COMMON_RPC_H

#include "proto/cedar/connection.h"

struct rpc_handlers {
    /* Puts the command's payload. May be NULL. */
    void (*send)(void *context, struct wire *wire);
    /*
     * Takes a message. Returns 1 at the end of the answer, 0 if more will come, or -1. This and
     * `done` are NULL for a command that has no answer.
     */
    int (*hear)(void *context, struct wire *wire, struct allot_err *err);
    /* The last callback, and never before rpc_start() returns. NULL if it was answered. */
    void (*done)(void *context, const char *failure);
};

/* The commands that one part of allotd has under way. */
struct rpc_set;

/* Borrows the options. */
struct rpc_set *rpc_set_create(const struct cedar_options *options);
/* Ends those that are under way. With a `failure`, each `done` hears it; with NULL none is called.
 */
void rpc_set_destroy(struct rpc_set *set, const char *failure);
size_t rpc_set_count(const struct rpc_set *set);

/* The address must be numeric. */
void rpc_start(struct rpc_set *set, const struct sinful *to, struct outgoing_command outgoing,
               const struct rpc_handlers *handlers, void *context);

#endif
