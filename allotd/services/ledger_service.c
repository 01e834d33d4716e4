/* ledger_service.c - keeps the ledger in step with the cycles, on disk, and in the collector. */
#include <event2/event.h>
#include <math.h>

#include "accountant/accounting_ad.h"
#include "allotd/services/books.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/worker.h"
#include "report/units.h"

#define LEDGER_FILE "ledger.db"

enum {
    SETTLE_DELAY_S = 1,      /* cycles may come much faster than is worth a commit */
    CLOCK_STEP_MIN_S = 3,    /* less may be rounding */
    PUBLISHED_FOR_S = DAY_S, /* after a submitter's last use, as condor_userprio shows them */
};

/* The steady clock says how much time has really passed, so that a step charges nobody. */
struct ledger *books_open(struct books *books)
{
    int64_t now = clock_epoch();
    double offset = (double)now - clock_steady();
    int64_t step = llround(offset - books->clock_offset);

    if (llabs(step) >= CLOCK_STEP_MIN_S) {
        log_warning("the clock has stepped by %lld s, which counts as no time in usage",
                    (long long)step);
        ledger_advance(books->ledger, now - step);
        ledger_set_clock(books->ledger, now);
    }
    books->clock_offset = offset;
    ledger_advance(books->ledger, now);
    return books->ledger;
}

static void settle_soon(struct books *books)
{
    if (!evtimer_pending(books->settling, NULL))
        evtimer_add(books->settling, &(struct timeval){ .tv_sec = SETTLE_DELAY_S });
}

struct save {
    struct books *books;
    batch_done *done;
    void *context;
};

static void on_saved(void *context, const char *failure)
{
    struct save *save = context;
    struct books *books = save->books;

    books->disk_is_failing = failure != NULL;
    books->saves_pending--;
    if (failure != NULL)
        settle_soon(books);
    if (save->done != NULL)
        save->done(save->context, failure);
    free(save);
}

static struct save *begin_save(struct books *books, batch_done *done, void *context)
{
    books->saves_pending++;
    return xmemdup(&(struct save){ books, done, context }, sizeof(struct save));
}

static void save(struct books *books, batch_done *done, void *context)
{
    books_open(books);
    ledger_file_save(books->file, on_saved, begin_save(books, done, context));
}

/* What fails piles up in the writer, while in the ledger it merges. So only ask how the disk is. */
static void save_if_possible(struct books *books, batch_done *done, void *context)
{
    if (books->disk_is_failing) {
        writer_commit(ledger_file_writer(books->file), batch_create(), BATCH_DROP, on_saved,
                      begin_save(books, done, context));
        settle_soon(books);
    } else {
        save(books, done, context);
    }
}

static struct ad_builder *describe(const struct books *books, const struct ledger_entry *entry)
{
    return accounting_ad(books->ledger, entry, negotiation_policy(books->negotiation),
                         server_store(books->server));
}

static bool is_in_tree(const struct books *books, const struct ledger_entry *group)
{
    return group->group == NULL ||
           policy_find_group(negotiation_policy(books->negotiation), group->name) != NULL;
}

static void publish(struct books *books)
{
    int64_t active_since = ledger_clock(books->ledger) - PUBLISHED_FOR_S;

    map_foreach (item, ledger_groups(books->ledger)) {
        if (is_in_tree(books, item->value))
            collection_publish(books->collection, describe(books, item->value));
    }
    map_foreach (item, ledger_submitters(books->ledger)) {
        const struct ledger_entry *submitter = item->value;

        if (submitter->unsaved || submitter->last_used >= active_since)
            collection_publish(books->collection, describe(books, submitter));
    }
}

void books_settle(struct books *books, batch_done *done, void *context)
{
    books_open(books);
    publish(books);
    save(books, done, context);
}

static void on_settling(evutil_socket_t fd, short what, void *self)
{
    struct books *books = self;

    (void)fd;
    (void)what;
    books_open(books);
    publish(books);
    if (books->saves_pending == 0)
        save_if_possible(books, NULL, NULL);
    else
        settle_soon(books);
}

static void on_writer_news(evutil_socket_t fd, short what, void *self)
{
    struct books *books = self;

    (void)fd;
    (void)what;
    writer_collect(ledger_file_writer(books->file));
}

static void gather(void *self, struct round *round)
{
    round_set_accounts(round, ledger_accounts(books_open(self)));
}

static void decided(void *self, const struct decision *decision)
{
    struct books *books = self;

    ledger_record(books_open(books), decision);
    if (books->ignores_matches)
        ledger_undo_matches(books->ledger, decision);
    settle_soon(books);
}

void books_ignore_matches(struct books *books, bool ignore)
{
    books->ignores_matches = ignore;
}

void books_correct(struct books *books, const struct correction *correction)
{
    ledger_correct(books_open(books), correction);
    settle_soon(books);
}

void books_ads(struct books *books, advec *ads)
{
    map_foreach (item, ledger_groups(books_open(books))) {
        if (is_in_tree(books, item->value))
            vec_push(ads, ad_finish(describe(books, item->value)));
    }
    map_foreach (item, ledger_submitters(books->ledger))
        vec_push(ads, ad_finish(describe(books, item->value)));
}

int books_change(struct books *books, const struct ledger_change *change, const char *who,
                 struct allot_err *err)
{
    const char *group =
        change->name != NULL
            ? policy_find_group(negotiation_policy(books->negotiation), change->name)
            : NULL;
    char *description;

    if (group != NULL) /* no cycle may have seen it yet */
        ledger_enter(books->ledger, group, true);
    if (ledger_apply(books_open(books), change, err) < 0)
        return -1;
    if (change->kind == CHANGE_DELETE)
        collection_withdraw(books->collection, ACCOUNTING_TYPE, change->name);
    settle_soon(books);
    if (who == NULL)
        return 0;
    description = change_describe(change);
    log_info("%s: %s", who, description);
    free(description);
    negotiation_trigger(books->negotiation);
    return 0;
}

struct inquiry {
    struct books *books;
    struct history_query query;
    history_receiver *receive;
    void *context;
    struct history *history;
    struct allot_err err;
};

static void read_history(void *task)
{
    struct inquiry *inquiry = task;

    inquiry->history = history_read(inquiry->books->reader, &inquiry->query, &inquiry->err);
}

static void deliver_history(void *task)
{
    struct inquiry *inquiry = task;

    inquiry->receive(inquiry->context, inquiry->history,
                     inquiry->history == NULL ? inquiry->err.text : NULL);
    history_destroy(inquiry->history);
    free(inquiry);
}

/* After a failure, what the file holds is still worth reading. */
static void ask_historian(void *task, const char *failure)
{
    struct inquiry *inquiry = task;

    (void)failure;
    worker_submit(inquiry->books->historian, read_history, deliver_history, inquiry);
}

void books_history(struct books *books, const struct history_query *query,
                   history_receiver *receive, void *context)
{
    struct inquiry *inquiry = xmalloc(sizeof(*inquiry));

    *inquiry =
        (struct inquiry){ .books = books, .query = *query, .receive = receive, .context = context };
    save_if_possible(books, ask_historian, inquiry);
}

static double halflife(const struct server *server)
{
    return config_real(server_config(server), "PRIORITY_HALFLIFE");
}

static void reload(void *self)
{
    struct books *books = self;

    ledger_set_halflife(books_open(books), halflife(books->server));
}

static void flush(void *self)
{
    struct books *books = self;

    save(books, NULL, NULL);
    writer_finish(ledger_file_writer(books->file));
}

static void quiesce(void *self)
{
    struct books *books = self;

    flush(books);
    worker_finish(books->historian);
}

static void free_books(struct books *books)
{
    store_close(books->reader);
    ledger_file_close(books->file);
    ledger_destroy(books->ledger);
    free(books);
}

static void stop(void *self)
{
    struct books *books = self;

    quiesce(books);
    worker_destroy(books->historian);
    event_free(books->settling);
    event_free(books->saved);
    free_books(books);
}

static int open_file(struct books *books, struct allot_err *err)
{
    char *path = server_state_path(books->server, LEDGER_FILE);

    books->clock_offset = (double)clock_epoch() - clock_steady();
    books->file = ledger_file_open(path, books->ledger, clock_epoch(), err);
    if (books->file != NULL)
        books->reader = ledger_file_open_reader(path, err);
    free(path);
    return books->reader != NULL ? 0 : -1;
}

static void *start(struct server *server, struct allot_err *err)
{
    static const struct party party = { .gather = gather, .decided = decided };
    struct event_base *events = server_events(server);
    struct books *books = xcalloc(1, sizeof(*books));

    books->server = server;
    books->negotiation = server_service(server, &negotiation_service);
    books->collection = server_service(server, &collector_service);
    books->ledger = ledger_create(halflife(server));
    if (open_file(books, err) < 0) {
        free_books(books);
        return NULL;
    }
    books->historian = worker_create(events);
    books->settling = must_alloc(evtimer_new(events, on_settling, books));
    books->saved = must_alloc(event_new(events, writer_fd(ledger_file_writer(books->file)),
                                        EV_READ | EV_PERSIST, on_writer_news, books));
    event_add(books->saved, NULL);
    negotiation_join(books->negotiation, &party, books);
    return books;
}

const struct service ledger_service = {
    .name = "ledger",
    .verbs = ledger_verbs,
    .start = start,
    .quiesce = quiesce,
    .stop = stop,
    .reload = reload,
    .flush = flush,
};
