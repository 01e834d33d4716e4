/* ledger_calls.c - the ledger's side of Allot's protocol. */
#include <inttypes.h>
#include <math.h>

#include "accountant/accountant_log.h"
#include "allotd/services/books.h"
#include "proto/ledger_verbs.h"
#include "proto/verbs.h"

static void handle_accounts(void *self, struct call *call)
{
    advec ads = { 0 };

    books_ads(self, &ads);
    call_send_ads(call, ads);
}

static void reply_when_saved(void *call, const char *failure)
{
    if (failure != NULL)
        call_fail(call, "the change is in effect, but will be lost if allotd stops: %s", failure);
    else
        call_reply(call, NO_PAYLOAD);
}

static void make_change(struct books *books, struct call *call, const struct ledger_change *change)
{
    const struct peer *peer = call_peer(call);
    char *who = xasprintf("%s at %s", peer->principal, peer->address);
    struct allot_err err;

    if (books_change(books, change, who, &err) < 0)
        call_fail(call, "%s", err.text);
    else
        books_settle(books, reply_when_saved, call);
    free(who);
}

static void handle_change(void *self, struct call *call)
{
    const struct ad *fields = call_fields(call);
    const char *kind = ad_string(fields, "Change"), *name = ad_string(fields, "Name");
    struct ledger_change change = { .name = name != NULL ? name : "",
                                    .value = ad_real(fields, "Value", NAN) };

    if (kind != NULL && change_kind_named(kind, &change.kind))
        make_change(self, call, &change);
    else
        call_fail(call, "the field Change names no change that allotd " PACKAGE_VERSION " knows");
}

static void handle_pause(void *self, struct call *call)
{
    struct books *books = self;
    const char *group = ad_string(call_fields(call), "Group");
    struct ledger_change change = {
        .kind = strcmp(call_verb(call), VERB_PAUSE) == 0 ? CHANGE_PAUSE : CHANGE_RESUME,
        .name = group != NULL ? group : ROOT_GROUP,
    };

    if (group != NULL && policy_find_group(negotiation_policy(books->negotiation), group) == NULL)
        call_fail(call, "there is no group %s in GROUP_NAMES", group);
    else
        make_change(books, call, &change);
}

static void handle_import(void *self, struct call *call)
{
    struct books *books = self;
    struct allot_err err;
    int64_t count = accountant_log_import(books_open(books), call_body(call), "the log", &err);

    if (count < 0) {
        call_fail(call, "%s", err.text);
        return;
    }
    log_change(call, "import %" PRId64 " accounts", count);
    negotiation_trigger(books->negotiation);
    books_settle(books, reply_when_saved, call);
}

static void handle_export(void *self, struct call *call)
{
    struct buf log = { 0 };

    accountant_log_export(books_open(self), &log);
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
    int64_t steps = ad_int(fields, "Steps", 0);
    struct history_query query = { .since = ad_int(fields, "Since", 0),
                                   .until = ad_int(fields, "Until", 0),
                                   .steps = steps > 0 ? (size_t)steps : 0 };

    books_history(self, &query, reply_with_history, call);
}

const struct verb ledger_verbs[] = {
    { VERB_LEDGER_ACCOUNTS, PERMIT_READ, handle_accounts, false },
    { VERB_LEDGER_HISTORY, PERMIT_READ, handle_history, false },
    { VERB_LEDGER_EXPORT, PERMIT_READ, handle_export, false },
    { VERB_LEDGER_CHANGE, PERMIT_ADMINISTRATOR, handle_change, false },
    { VERB_LEDGER_IMPORT, PERMIT_ADMINISTRATOR, handle_import, false },
    { VERB_PAUSE, PERMIT_ADMINISTRATOR, handle_pause, false },
    { VERB_RESUME, PERMIT_ADMINISTRATOR, handle_pause, false },
    { 0 },
};
