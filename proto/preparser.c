#include "proto/preparser.h"

#include <stdatomic.h>

#include "base/worker.h"

struct preparser {
    struct ad_store *store;
    struct worker *worker;
};

struct preparse {
    struct preparser *preparser;
    struct preparse_input input;
    void (*done)(void *context);
    void *context;
    struct preparsed *preparsed;
    bool is_running;
    atomic_bool has_ended;
    struct buf text;
};

struct preparser *preparser_create(struct event_base *events, struct ad_store *store)
{
    return xmemdup(&(struct preparser){ store, worker_create(events) }, sizeof(struct preparser));
}

void preparser_destroy(struct preparser *preparser)
{
    if (preparser != NULL)
        worker_destroy(preparser->worker);
    free(preparser);
}

static void parse(void *task)
{
    struct preparse *preparse = task;

    vec_foreach (text, &preparse->input.texts) {
        if (!preparse->has_ended)
            preparse->input.add(preparse->preparsed, *text, preparse->input.syntax);
    }
}

static void report(void *task)
{
    struct preparse *preparse = task;

    preparse->is_running = false;
    if (!preparse->has_ended)
        preparse->done(preparse->context);
}

struct preparse *preparse_start(struct preparser *preparser, struct preparse_input input,
                                void (*done)(void *context), void *context)
{
    struct preparse *preparse;

    if (input.texts.count == 0)
        return NULL;
    preparse = xmalloc(sizeof(*preparse));
    *preparse = (struct preparse){ preparser,         input, done, context, preparsed_create(),
                                   .is_running = true };
    worker_submit(preparser->worker, parse, report, preparse);
    return preparse;
}

bool preparse_is_running(const struct preparse *preparse)
{
    return preparse != NULL && preparse->is_running;
}

void preparse_lend(struct preparse *preparse, bool is_lent)
{
    if (preparse != NULL)
        ad_store_use_preparsed(preparse->preparser->store, is_lent ? preparse->preparsed : NULL);
}

/* Freeing can take long too. */
static void free_results(void *task)
{
    struct preparse *preparse = task;

    preparsed_destroy(preparse->preparsed);
    buf_free(&preparse->text);
    vec_free(&preparse->input.texts);
}

void preparse_end(struct preparse *preparse, struct buf *text)
{
    if (preparse == NULL)
        return;
    preparse->has_ended = true;
    if (preparse->is_running) {
        preparse->text = *text;
        *text = (struct buf){ 0 };
    }
    worker_submit(preparse->preparser->worker, free_results, free, preparse);
}
