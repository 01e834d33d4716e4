#include "allotd/htcondor/common/rpc.h"

#include <bsd/sys/queue.h>

struct rpc {
    LIST_ENTRY(rpc) entry;
    struct rpc_set *set;
    struct cedar_connection *connection;
    const struct rpc_handlers *handlers;
    void *context;
    bool is_answered;
};

struct rpc_set {
    const struct cedar_options *options;
    LIST_HEAD(, rpc) under_way;
    size_t count;
};

struct rpc_set *rpc_set_create(const struct cedar_options *options)
{
    return xmemdup(&(struct rpc_set){ .options = options }, sizeof(struct rpc_set));
}

void rpc_set_destroy(struct rpc_set *set, const char *failure)
{
    struct rpc *rpc, *next;

    LIST_FOREACH_SAFE (rpc, &set->under_way, entry, next) {
        cedar_destroy(rpc->connection);
        if (failure != NULL && rpc->handlers->done != NULL)
            rpc->handlers->done(rpc->context, failure);
        free(rpc);
    }
    free(set);
}

size_t rpc_set_count(const struct rpc_set *set)
{
    return set->count;
}

static void on_opened(void *context, struct wire *wire)
{
    struct rpc *rpc = context;

    if (rpc->handlers->send != NULL)
        rpc->handlers->send(rpc->context, wire);
    if (rpc->handlers->hear == NULL)
        cedar_finish(rpc->connection, NULL);
}

static void on_heard(void *context, struct wire *wire)
{
    struct rpc *rpc = context;
    struct allot_err err;
    int rc = rpc->handlers->hear(rpc->context, wire, &err);

    rpc->is_answered = rc > 0;
    cedar_set_deadline(rpc->connection, rpc->set->options->timeout_s);
    if (rc != 0)
        cedar_finish(rpc->connection, rc < 0 ? err.text : NULL);
}

static void on_closed(void *context, const char *failure)
{
    struct rpc *rpc = context;
    struct rpc ended = *rpc;

    LIST_REMOVE(rpc, entry);
    rpc->set->count--;
    free(rpc);
    if (ended.handlers->done != NULL)
        ended.handlers->done(ended.context, ended.is_answered ? NULL
                                            : failure != NULL ? failure
                                                              : "it hung up");
}

void rpc_start(struct rpc_set *set, const struct sinful *to, struct outgoing_command outgoing,
               const struct rpc_handlers *handlers, void *context)
{
    static const struct cedar_handlers on_wire = {
        .opened = on_opened,
        .heard = on_heard,
        .closed = on_closed,
    };
    struct rpc *rpc = xmalloc(sizeof(*rpc));

    *rpc = (struct rpc){ .set = set, .handlers = handlers, .context = context };
    rpc->connection = cedar_dial(set->options, to, outgoing, &on_wire, rpc);
    LIST_INSERT_HEAD(&set->under_way, rpc, entry);
    set->count++;
}
