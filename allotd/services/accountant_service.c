#include "allotd/services/accountant_service.h"

#include <event2/event.h>
#include <inttypes.h>
#include <math.h>

#include "accountant/accountant_log.h"
#include "accountant/ledger_file.h"
#include "allotd/services/negotiation.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/worker.h"
#include "pool/attr_names.h"
#include "proto/ledger_verbs.h"
#include "proto/verbs.h"

enum {
    SETTLE_DELAY_S = 1 /* cycles may come much faster than is worth a commit */
};

struct accountant {
    struct server *server;
    struct manager *manager;
    struct accounting_ads *ads;
    struct ledger *ledger; /* the manager's */

    struct ledger_file *file;
    size_t saves_pending;
    bool disk_is_failing;
    struct event *settling; /* a timer: the ledger has changed since it was saved and published */

    struct worker *history_worker;
    struct store *reader; /* for that thread */
};

static struct ledger *current_ledger(struct accountant *accountant)
{
    return manager_ledger(accountant->manager, moment_now());
}

static void settle_soon(struct accountant *accountant)
{
    if (!evtimer_pending(accountant->settling, NULL))
        evtimer_add(accountant->settling, &(struct timeval){ .tv_sec = SETTLE_DELAY_S });
}

struct pending_save {
    struct accountant *accountant;
    batch_done *done;
    void *context;
};

static void on_saved(void *context, const char *failure)
{
    struct pending_save *save = context;
    struct accountant *accountant = save->accountant;

    accountant->disk_is_failing = failure != NULL;
    accountant->saves_pending--;
    if (failure != NULL)
        settle_soon(accountant);
    if (save->done != NULL)
        save->done(save->context, failure);
    free(save);
}

static struct pending_save *begin_save(struct accountant *accountant, batch_done *done,
                                       void *context)
{
    accountant->saves_pending++;
    return xmemdup(&(struct pending_save){ accountant, done, context },
                   sizeof(struct pending_save));
}

static void save(struct accountant *accountant, batch_done *done, void *context)
{
    current_ledger(accountant);
    ledger_file_save(accountant->file, on_saved, begin_save(accountant, done, context));
}

/* What fails piles up in the writer, while in the ledger it merges. So only ask how the disk is. */
static void save_if_possible(struct accountant *accountant, batch_done *done, void *context)
{
    if (accountant->disk_is_failing) {
        writer_commit(ledger_file_writer(accountant->file), batch_create(), BATCH_DROP, on_saved,
                      begin_save(accountant, done, context));
        settle_soon(accountant);
    } else {
        save(accountant, done, context);
    }
}

/* Saves and publishes now. `done` hears whether it is on disk. */
static void settle(struct accountant *accountant, batch_done *done, void *context)
{
    accounting_ads_publish(accountant->ads);
    save(accountant, done, context);
}

static void on_settling(evutil_socket_t fd, short what, void *self)
{
    struct accountant *accountant = self;

    (void)fd;
    (void)what;
    accounting_ads_publish(accountant->ads);
    if (accountant->saves_pending == 0)
        save_if_possible(accountant, NULL, NULL);
    else
        settle_soon(accountant);
}

static void on_decided(void *self, const struct decision *decision)
{
    (void)decision;
    settle_soon(self);
}

void accountant_correct(struct accountant *accountant, const struct correction *correction)
{
    ledger_correct(current_ledger(accountant), correction);
    settle_soon(accountant);
}

struct accounting_ads *accountant_ads(const struct accountant *accountant)
{
    return accountant->ads;
}

int accountant_change(struct accountant *accountant, const struct ledger_change *change,
                      const char *who, struct allot_err *err)
{
    const char *group = change->name != NULL
                            ? policy_find_group(manager_policy(accountant->manager), change->name)
                            : NULL;
    char *description;

    if (group != NULL) /* no cycle may have seen it yet */
        ledger_enter(accountant->ledger, group, true);
    if (ledger_apply(current_ledger(accountant), change, err) < 0)
        return -1;
    if (change->kind != CHANGE_RESET_ALL_USAGE)
        accounting_ads_publish_one(accountant->ads, group != NULL ? group : change->name);
    settle_soon(accountant);
    if (who == NULL)
        return 0;
    description = change_describe(change);
    log_info("%s: %s", who, description);
    free(description);
    manager_trigger(accountant->manager);
    return 0;
}

int64_t accountant_import(struct accountant *accountant, struct span text, const char *origin,
                          struct allot_err *err)
{
    settle_soon(accountant);
    return accountant_log_import(current_ledger(accountant), text, origin, err);
}

struct history_task {
    struct accountant *accountant;
    struct history_query query;
    history_receiver *receive;
    void *context;
    struct history *history;
    struct allot_err err;
};

static void read_history(void *context)
{
    struct history_task *task = context;

    task->history = history_read(task->accountant->reader, &task->query, &task->err);
}

static void deliver_history(void *context)
{
    struct history_task *task = context;

    task->receive(task->context, task->history, task->history == NULL ? task->err.text : NULL);
    history_destroy(task->history);
    free(task);
}

/* After a failure, what the file holds is still worth reading. */
static void start_reading(void *context, const char *failure)
{
    struct history_task *task = context;

    (void)failure;
    worker_submit(task->accountant->history_worker, read_history, deliver_history, task);
}

void accountant_history(struct accountant *accountant, const struct history_query *query,
                        history_receiver *receive, void *context)
{
    struct history_task *task = xmalloc(sizeof(*task));

    *task = (struct history_task){
        .accountant = accountant, .query = *query, .receive = receive, .context = context
    };
    save_if_possible(accountant, start_reading, task);
}

struct account_reply {
    struct accounting_ads *ads;
    struct account_walk walk;
};

static int send_accounts(void *state, struct buf *body, struct ad_builder **fields,
                         struct allot_err *err)
{
    struct account_reply *reply = state;
    const struct ad *ad;

    (void)fields;
    (void)err;
    while (body->len < MESSAGE_PART_BYTES) {
        if ((ad = account_walk_next(reply->ads, &reply->walk)) == NULL)
            return 0;
        body_add_ad(body, ad, NULL);
        ad_release(ad);
    }
    return 1;
}

static void end_accounts(void *reply)
{
    account_walk_free(&((struct account_reply *)reply)->walk);
    free(reply);
}

static void handle_accounts(void *self, struct call *call)
{
    static const struct stream stream = { send_accounts, end_accounts };
    struct accounting_ads *ads = accountant_ads(self);
    struct account_reply reply = { ads, account_walk_begin(ads) };

    call_stream(call, &stream, xmemdup(&reply, sizeof(reply)));
}

static void reply_when_saved(void *call, const char *failure)
{
    if (failure != NULL)
        call_fail(call, "the change is in effect, but will be lost if allotd stops: %s", failure);
    else
        call_reply(call, NO_PAYLOAD);
}

static void make_change(struct accountant *accountant, struct call *call,
                        const struct ledger_change *change)
{
    const struct peer *peer = call_peer(call);
    char *who = xasprintf("%s at %s", peer->principal, peer->address);
    struct allot_err err;

    if (accountant_change(accountant, change, who, &err) < 0)
        call_fail(call, "%s", err.text);
    else
        settle(accountant, reply_when_saved, call);
    free(who);
}

static void handle_change(void *self, struct call *call)
{
    const struct ad *fields = call_fields(call);
    const char *kind = ad_string(fields, ATTR_CHANGE), *name = ad_string(fields, ATTR_NAME);
    struct ledger_change change = { .name = name != NULL ? name : "",
                                    .value = ad_real(fields, ATTR_VALUE, NAN) };

    if (kind != NULL && change_kind_named(kind, &change.kind))
        make_change(self, call, &change);
    else
        call_fail(call, "the field Change names no change that allotd " PACKAGE_VERSION " knows");
}

static void handle_pause(void *self, struct call *call)
{
    struct accountant *accountant = self;
    const char *group = ad_string(call_fields(call), ATTR_GROUP);
    struct ledger_change change = {
        .kind = strcmp(call_verb(call), VERB_PAUSE) == 0 ? CHANGE_PAUSE : CHANGE_RESUME,
        .name = group != NULL ? group : ROOT_GROUP,
    };

    if (group != NULL && policy_find_group(manager_policy(accountant->manager), group) == NULL)
        call_fail(call, "there is no group %s in GROUP_NAMES", group);
    else
        make_change(accountant, call, &change);
}

static void handle_import(void *self, struct call *call)
{
    struct accountant *accountant = self;
    struct allot_err err;
    int64_t count = accountant_import(accountant, call_body(call), "the log", &err);

    if (count < 0) {
        call_fail(call, "%s", err.text);
        return;
    }
    log_change(call, "import %" PRId64 " accounts", count);
    manager_trigger(accountant->manager);
    settle(accountant, reply_when_saved, call);
}

struct export_task {
    struct call *call;
    struct ledger_export *export;
    struct buf log;
};

static void print_export(void *context)
{
    struct export_task *task = context;

    accountant_log_export(task->export, &task->log);
}

static void reply_with_export(void *context)
{
    struct export_task *task = context;

    call_reply(task->call, (struct payload){ .body = body_of(&task->log) });
    buf_free(&task->log);
    free(task);
}

static void handle_export(void *self, struct call *call)
{
    struct accountant *accountant = self;
    struct export_task task = { call, .export = ledger_export_begin(current_ledger(accountant)) };

    worker_submit(accountant->history_worker, print_export, reply_with_export,
                  xmemdup(&task, sizeof(task)));
}

static void reply_with_history(void *call, const struct history *history, const char *failure)
{
    advec ads = { 0 };

    if (failure != NULL) {
        call_fail(call, "%s", failure);
        return;
    }
    history_to_ads(history, ad_store_of(call_fields(call)), &ads);
    call_send_ads(call, ads);
}

static void handle_history(void *self, struct call *call)
{
    const struct ad *fields = call_fields(call);
    int64_t steps = ad_int(fields, ATTR_STEPS, 0);
    struct history_query query = { .since = ad_int(fields, ATTR_SINCE, 0),
                                   .until = ad_int(fields, ATTR_UNTIL, 0),
                                   .steps = steps > 0 ? (size_t)steps : 0 };

    accountant_history(self, &query, reply_with_history, call);
}

static const struct verb verbs[] = {
    { VERB_LEDGER_ACCOUNTS, PERMIT_READ, handle_accounts, false },
    { VERB_LEDGER_HISTORY, PERMIT_READ, handle_history, false },
    { VERB_LEDGER_EXPORT, PERMIT_READ, handle_export, false },
    { VERB_LEDGER_CHANGE, PERMIT_ADMINISTRATOR, handle_change, false },
    { VERB_LEDGER_IMPORT, PERMIT_ADMINISTRATOR, handle_import, false },
    { VERB_PAUSE, PERMIT_ADMINISTRATOR, handle_pause, false },
    { VERB_RESUME, PERMIT_ADMINISTRATOR, handle_pause, false },
    { 0 },
};

static void flush(void *self)
{
    struct accountant *accountant = self;

    save(accountant, NULL, NULL);
    writer_finish(ledger_file_writer(accountant->file));
}

static void quiesce(void *self)
{
    struct accountant *accountant = self;

    flush(accountant);
    worker_finish(accountant->history_worker);
}

static void accountant_free(struct accountant *accountant)
{
    store_close(accountant->reader);
    ledger_file_close(accountant->file);
    free(accountant);
}

static void stop(void *self)
{
    struct accountant *accountant = self;

    quiesce(accountant);
    manager_unlisten(accountant->manager, accountant);
    if (server_is_paired(accountant->server))
        accounting_ads_withdraw_all(accountant->ads);
    accounting_ads_destroy(accountant->ads);
    worker_destroy(accountant->history_worker);
    event_free(accountant->settling);
    accountant_free(accountant);
}

static int open_file(struct accountant *accountant, struct allot_err *err)
{
    struct journal *journal = server_journal(accountant->server, JOURNAL_LEDGER);

    accountant->file = ledger_file_open(journal, accountant->ledger, clock_epoch(), err);
    if (accountant->file != NULL)
        accountant->reader = ledger_file_open_reader(journal_path(journal), err);
    return accountant->reader != NULL ? 0 : -1;
}

static void *start(struct server *server, struct allot_err *err)
{
    struct event_base *events = server_events(server);
    struct accountant *accountant = xcalloc(1, sizeof(*accountant));

    accountant->server = server;
    accountant->manager = server_manager(server);
    accountant->ledger = current_ledger(accountant);
    if (open_file(accountant, err) < 0) {
        accountant_free(accountant);
        return NULL;
    }
    accountant->ads = accounting_ads_create(server);
    accountant->history_worker = worker_create(events);
    accountant->settling = must_alloc(evtimer_new(events, on_settling, accountant));
    writer_attach(ledger_file_writer(accountant->file), events);
    manager_listen(accountant->manager, on_decided, accountant);
    return accountant;
}

const struct service accountant_service = {
    .name = "accountant",
    .verbs = verbs,
    .needs_lead = true,
    .start = start,
    .quiesce = quiesce,
    .stop = stop,
    .flush = flush,
};
