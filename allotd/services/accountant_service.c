#include "allotd/services/accountant_service.h"

#include <event2/event.h>
#include <inttypes.h>
#include <math.h>

#include "accountant/accountant_log.h"
#include "accountant/ledger_file.h"
#include "allotd/services/collection.h"
#include "allotd/services/negotiation.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/worker.h"
#include "manager/accounting_ad.h"
#include "pool/ad_type_names.h"
#include "pool/attr_names.h"
#include "proto/ledger_verbs.h"
#include "proto/verbs.h"
#include "report/units.h"

enum {
    SETTLE_DELAY_S = 1, /* cycles may come much faster than is worth a commit */
    ALL_PUBLISHED_GAP_S = 10,
    PUBLISHED_FOR_S = DAY_S, /* after a submitter's last use, as condor_userprio shows them */
};

struct accountant {
    struct server *server;
    struct manager *manager;
    struct collection *collection;
    struct ledger *ledger; /* the manager's */

    struct ledger_file *file;
    size_t saves_pending;
    bool disk_is_failing;
    struct event *settling; /* a timer: the ledger has changed since it was saved and published */
    double all_published_at;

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

static struct ad_builder *describe(const struct accountant *accountant,
                                   const struct ledger_entry *entry)
{
    struct ad_builder *ad =
        accounting_ad(accountant->ledger, entry, manager_policy(accountant->manager),
                      server_store(accountant->server));

    ad_set_string(ad, ATTR_NEGOTIATOR_NAME, server_name(accountant->server));
    return ad;
}

static bool is_in_tree(const struct accountant *accountant, const struct ledger_entry *group)
{
    return group->group == NULL ||
           policy_find_group(manager_policy(accountant->manager), group->name) != NULL;
}

static void publish_since(struct accountant *accountant, int64_t active_since)
{
    map_foreach (item, ledger_groups(accountant->ledger)) {
        if (is_in_tree(accountant, item->value))
            collection_publish(accountant->collection, describe(accountant, item->value));
    }
    map_foreach (item, ledger_submitters(accountant->ledger)) {
        const struct ledger_entry *submitter = item->value;

        if (submitter->unsaved || submitter->last_used >= active_since)
            collection_publish(accountant->collection, describe(accountant, submitter));
    }
}

static void publish(struct accountant *accountant)
{
    publish_since(accountant, ledger_clock(accountant->ledger) - PUBLISHED_FOR_S);
}

void accountant_publish_all(struct accountant *accountant)
{
    if (clock_steady() < accountant->all_published_at + ALL_PUBLISHED_GAP_S)
        return;
    accountant->all_published_at = clock_steady();
    current_ledger(accountant);
    publish_since(accountant, INT64_MIN);
}

/* Saves and publishes now. `done` hears whether it is on disk. */
static void settle(struct accountant *accountant, batch_done *done, void *context)
{
    current_ledger(accountant);
    publish(accountant);
    save(accountant, done, context);
}

static void on_settling(evutil_socket_t fd, short what, void *self)
{
    struct accountant *accountant = self;

    (void)fd;
    (void)what;
    current_ledger(accountant);
    publish(accountant);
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

void accountant_ads(struct accountant *accountant, advec *ads)
{
    map_foreach (item, ledger_groups(current_ledger(accountant))) {
        if (is_in_tree(accountant, item->value))
            vec_push(ads, ad_finish(describe(accountant, item->value)));
    }
    map_foreach (item, ledger_submitters(accountant->ledger))
        vec_push(ads, ad_finish(describe(accountant, item->value)));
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
    if (change->kind == CHANGE_DELETE)
        collection_withdraw(accountant->collection, ADTYPE_ACCOUNTING,
                            group != NULL ? group : change->name);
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

static void handle_accounts(void *self, struct call *call)
{
    advec ads = { 0 };

    accountant_ads(self, &ads);
    call_send_ads(call, ads);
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

static void handle_export(void *self, struct call *call)
{
    struct buf log = { 0 };

    accountant_log_export(current_ledger(self), &log);
    call_reply(call, (struct payload){ .body = body_of(&log) });
    buf_free(&log);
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

static void withdraw(const struct accountant *accountant, const struct map *entries)
{
    map_foreach (item, entries)
        collection_withdraw(accountant->collection, ADTYPE_ACCOUNTING, item->key);
}

static void stop(void *self)
{
    struct accountant *accountant = self;

    quiesce(accountant);
    manager_unlisten(accountant->manager, accountant);
    if (server_is_paired(accountant->server)) {
        withdraw(accountant, ledger_groups(accountant->ledger));
        withdraw(accountant, ledger_submitters(accountant->ledger));
    }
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
    accountant->all_published_at = -HUGE_VAL;
    accountant->manager = server_manager(server);
    accountant->collection = server_service(server, &collector_service);
    accountant->ledger = current_ledger(accountant);
    if (open_file(accountant, err) < 0) {
        accountant_free(accountant);
        return NULL;
    }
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
