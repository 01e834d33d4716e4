#include "proto/preparser.h"

#include <bsd/sys/queue.h>
#include <string.h>

#include "base/worker.h"

enum {
    TURN_BYTES = 128 << 10
};

struct preparse {
    TAILQ_ENTRY(preparse) entry;
    struct preparser *preparser;
    const void *sender;
    void (*done)(void *context);
    void *context;
    bool is_running;
    struct buf text; /* if it was ended while it ran */

    /* The thread's, during a turn. */
    struct preparse_input input;
    size_t texts_done;
    struct preparsed *preparsed;
};

TAILQ_HEAD(preparse_list, preparse);

struct preparser {
    struct ad_store *store;
    struct worker *worker;
    struct preparse_list running;
    bool is_busy;
};

static void free_on_thread(void *preparser, void *memory)
{
    worker_submit(((struct preparser *)preparser)->worker, free, NULL, memory);
}

struct preparser *preparser_create(struct event_base *events, struct ad_store *store)
{
    struct preparser *preparser = xmalloc(sizeof(*preparser));

    *preparser = (struct preparser){ store, .worker = worker_create(events) };
    TAILQ_INIT(&preparser->running);
    ad_store_free_with(store, free_on_thread, preparser);
    return preparser;
}

void preparser_destroy(struct preparser *preparser)
{
    ad_store_free_with(preparser->store, NULL, NULL);
    worker_destroy(preparser->worker);
    free(preparser);
}

/* It looks only for the last blank line within the limit, again and again. */
void preparse_input_add_ads(struct preparse_input *input, struct span ads)
{
    while (ads.len > LOOP_PARSES_BYTES_MAX) {
        const char *end = memrchr(ads.data, '\n', LOOP_PARSES_BYTES_MAX);

        while (end != NULL && (end == ads.data || end[-1] != '\n'))
            end = memrchr(ads.data, '\n', (size_t)(end - ads.data));
        if (end == NULL) {
            vec_push(&input->ads, ads);
            return;
        }
        ads = span_after(ads, (size_t)(end + 1 - ads.data));
    }
}

static bool has_texts_left(const struct preparse *preparse)
{
    return preparse->texts_done < preparse->input.ads.count + preparse->input.lines.count;
}

static void take_turn(void *task)
{
    struct preparse *preparse = task;
    struct preparse_input *input = &preparse->input;

    for (size_t bytes = 0; bytes < TURN_BYTES && has_texts_left(preparse);) {
        if (input->ads.count > 0) {
            struct span *ads = &input->ads.items[preparse->texts_done];

            bytes += preparsed_add_next_line(preparse->preparsed, ads);
            preparse->texts_done += ads->len == 0;
        } else {
            struct span line = input->lines.items[preparse->texts_done++];

            preparsed_add_line(preparse->preparsed, line, SYNTAX_OLD);
            bytes += line.len + 1;
        }
    }
}

static void put_sender_last(struct preparser *preparser, const void *sender)
{
    struct preparse_list its = TAILQ_HEAD_INITIALIZER(its);
    struct preparse *preparse, *next;

    TAILQ_FOREACH_SAFE (preparse, &preparser->running, entry, next) {
        if (preparse->sender == sender) {
            TAILQ_REMOVE(&preparser->running, preparse, entry);
            TAILQ_INSERT_TAIL(&its, preparse, entry);
        }
    }
    TAILQ_CONCAT(&preparser->running, &its, entry);
}

static void end_turn(void *task);

static void begin_turn(struct preparser *preparser)
{
    if (preparser->is_busy || TAILQ_EMPTY(&preparser->running))
        return;
    preparser->is_busy = true;
    worker_submit(preparser->worker, take_turn, end_turn, TAILQ_FIRST(&preparser->running));
}

static void stop_running(struct preparse *preparse)
{
    TAILQ_REMOVE(&preparse->preparser->running, preparse, entry);
    preparse->is_running = false;
}

static void end_turn(void *task)
{
    struct preparse *preparse = task;
    struct preparser *preparser = preparse->preparser;
    bool is_done = preparse->is_running && !has_texts_left(preparse);

    if (is_done)
        stop_running(preparse);
    put_sender_last(preparser, preparse->sender);
    preparser->is_busy = false;
    begin_turn(preparser);
    if (is_done)
        preparse->done(preparse->context);
}

struct preparse *preparse_start(struct preparser *preparser, struct preparse_input input,
                                const void *sender, void (*done)(void *context), void *context)
{
    struct preparse *preparse;

    if (input.ads.count + input.lines.count == 0)
        return NULL;
    preparse = xmalloc(sizeof(*preparse));
    *preparse = (struct preparse){ .preparser = preparser,
                                   .sender = sender,
                                   .done = done,
                                   .context = context,
                                   .is_running = true,
                                   .input = input,
                                   .preparsed = preparsed_create() };
    TAILQ_INSERT_TAIL(&preparser->running, preparse, entry);
    begin_turn(preparser);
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

/* Freeing can take long too. On the thread it also comes after any turn that is under way. */
static void free_results(void *task)
{
    struct preparse *preparse = task;

    preparsed_destroy(preparse->preparsed);
    buf_free(&preparse->text);
    vec_free(&preparse->input.ads);
    vec_free(&preparse->input.lines);
}

void preparse_end(struct preparse *preparse, struct buf *text)
{
    if (preparse == NULL)
        return;
    if (preparse->is_running) {
        stop_running(preparse);
        preparse->text = *text;
        *text = (struct buf){ 0 };
    }
    worker_submit(preparse->preparser->worker, free_results, free, preparse);
}
