/* pool_query.h - asking one of HTCondor's daemons for a list of ads, as its tools do. */
#ifndef ALLOT_ALLOTD_HTCONDOR_MIRROR_POOL_QUERY_H
#define ALLOT_ALLOTD_HTCONDOR_MIRROR_POOL_QUERY_H

#include "allotd/htcondor/common/htcondor.h"
#include "allotd/htcondor/common/rpc.h"

/* A query to a collector, QUERY_JOB_ADS or GET_PRIORITY. It is borrowed only for the call. */
struct pool_query {
    int command;
    const char *type;         /* of the ads that it asks for; NULL if it has no payload */
    const char *requirements; /* NULL for all */
    const char *projection;   /* an expression, which may look at each ad as TARGET; or NULL */
    bool wants_secrets;       /* else READ is enough */
};

struct pool_query_handlers {
    /* Each as it arrives, borrowed. */
    void (*found)(void *context, const struct ad *ad);
    /* As in struct rpc_handlers. */
    void (*done)(void *context, const char *failure);
};

/* The set must be destroyed with a failure, so that each query hears of it. */
void pool_query_start(struct htcondor *htcondor, struct rpc_set *set, const struct sinful *to,
                      const struct pool_query *query, const struct pool_query_handlers *handlers,
                      void *context);

#endif
