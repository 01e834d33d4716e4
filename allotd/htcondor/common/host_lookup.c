#include "allotd/htcondor/common/host_lookup.h"

#include "base/worker.h"

struct lookup {
    host_found *found; /* NULL once it is abandoned */
    void *context;
    struct sinful host;
    int rc;
    struct allot_err err;
};

static void resolve(void *task)
{
    struct lookup *lookup = task;

    if (lookup->rc == 0)
        lookup->rc = sinful_resolve(&lookup->host, &lookup->err);
}

static void report(void *task)
{
    struct lookup *lookup = task;

    if (lookup->found != NULL)
        lookup->found(lookup->context, lookup->rc == 0 ? &lookup->host : NULL,
                      lookup->rc == 0 ? NULL : lookup->err.text);
    free(lookup);
}

struct lookup *lookup_begin(const struct htcondor *htcondor, const char *host, host_found *found,
                            void *context)
{
    struct lookup *lookup = xcalloc(1, sizeof(*lookup));

    lookup->found = found;
    lookup->context = context;
    lookup->rc = sinful_parse(host, &lookup->host, &lookup->err);
    worker_submit(htcondor->resolver, resolve, report, lookup);
    return lookup;
}

void lookup_abandon(struct lookup *lookup)
{
    if (lookup != NULL)
        lookup->found = NULL;
}
