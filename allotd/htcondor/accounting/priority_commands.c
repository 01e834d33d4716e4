#include "allotd/htcondor/accounting/priority_commands.h"

#include <ctype.h>

#include "accountant/change.h"
#include "allotd/services/accountant_service.h"
#include "base/clock.h"
#include "base/pace.h"
#include "pool/ad_type_names.h"
#include "pool/attr_names.h"

struct priority_reply {
    const struct htcondor *htcondor;
    struct account_walk walk;
    struct numbered_list list;
};

struct slot_list_reply {
    struct ad_store *store;
    char *submitter;
    struct collector_cursor *cursor;
    struct numbered_list list;
};

static bool is_within(const char *name, const char *group)
{
    return strcmp(group, ROOT_GROUP) == 0 ||
           (text_starts_folded(name, group) &&
            (name[strlen(group)] == '\0' || name[strlen(group)] == '.'));
}

static const struct ad *rolled_up(const struct ad *group, const advec *groups)
{
    static const char *const sums[] = { ATTR_RESOURCES_USED, ATTR_WEIGHTED_RESOURCES_USED,
                                        ATTR_ACCUMULATED_USAGE, ATTR_WEIGHTED_ACCUMULATED_USAGE };
    struct ad_builder *builder = ad_begin_copy(group);

    for (size_t i = 0; i < ARRAY_SIZE(sums); i++) {
        double sum = 0;

        vec_foreach (other, groups) {
            if (is_within(ad_text(*other, ATTR_NAME), ad_text(group, ATTR_NAME)))
                sum += ad_real(*other, sums[i], 0);
        }
        ad_set_real(builder, sums[i], sum);
    }
    return ad_finish(builder);
}

/* Counts each group's subgroups into it. */
static void roll_up(advec *groups)
{
    advec plain = *groups;

    *groups = (advec){ 0 };
    vec_foreach (group, &plain)
        vec_push(groups, rolled_up(*group, &plain));
    advec_free(&plain);
}

static void add_limits(struct ad_builder *heading, const struct decision *decision)
{
    for (size_t i = 0; decision != NULL && i < decision->limits.count; i++) {
        char *name = xasprintf("ConcurrencyLimit_%s", decision->limits.items[i].name);

        /* On the wire a name has no quotes. */
        for (char *at = name; *at != '\0'; at++)
            *at = (char)(isalnum((unsigned char)*at) ? *at : '_');
        ad_set_real(heading, name, decision->limits.items[i].used);
        free(name);
    }
}

static void end_priorities(struct priority_reply *reply, struct wire *wire)
{
    struct ad_builder *heading = ad_begin(reply->htcondor->store);

    add_limits(heading, manager_last_decision(reply->htcondor->manager));
    ad_set_int(heading, ATTR_NUM_SUBMITTORS, (int64_t)reply->list.items);
    ad_set_int(heading, ATTR_LAST_UPDATE, clock_epoch());
    wire_end_numbered(wire, &reply->list, heading);
}

static enum command_result send_priorities(void *state, struct cedar_connection *connection)
{
    struct priority_reply *reply = state;
    const struct server *server = reply->htcondor->server;
    const struct accountant *accountant = server_service(server, &accountant_service);
    struct wire *wire = cedar_wire(connection);
    double until = clock_steady() + PACE_SLICE_S;
    const struct ad *ad;

    if (accountant == NULL) {
        cedar_finish(connection, server_standby_reason(server));
        return COMMAND_CLOSE;
    }
    while ((ad = account_walk_next(accountant_ads(accountant), &reply->walk)) != NULL) {
        wire_put_numbered(wire, &reply->list, ad);
        ad_release(ad);
        if (clock_steady() >= until)
            return COMMAND_STREAMING;
    }
    end_priorities(reply, wire);
    return COMMAND_CLOSE;
}

static void priority_reply_destroy(void *reply)
{
    account_walk_free(&((struct priority_reply *)reply)->walk);
    free(reply);
}

static enum command_result handle_priorities(const struct incoming_command *in,
                                             struct allot_err *err)
{
    const struct accountant *accountant = server_service(in->htcondor->server, &accountant_service);
    struct priority_reply reply;

    if (accountant == NULL)
        return err_set(err, "%s", server_standby_reason(in->htcondor->server));
    reply = (struct priority_reply){ in->htcondor, account_walk_begin(accountant_ads(accountant)),
                                     wire_begin_numbered(in->wire) };
    if (in->entry->rule.number == GET_PRIORITY_ROLLUP)
        roll_up(&reply.walk.groups);
    *in->stream = (struct reply_stream){ send_priorities, priority_reply_destroy,
                                         .state = xmemdup(&reply, sizeof(reply)) };
    return COMMAND_STREAMING;
}

static bool is_charged_to(const struct ad *slot, const char *submitter)
{
    const char *group = ad_string(slot, ATTR_ACCOUNTING_GROUP);

    return strcmp(group != NULL ? group : ad_text(slot, ATTR_REMOTE_USER), submitter) == 0;
}

static void put_slot(struct wire *wire, struct numbered_list *list, const struct ad *slot)
{
    struct ad_builder *item = ad_begin(ad_store_of(slot));
    /* The tool shows what comes before the last @. */
    char *name = xasprintf("%s@%s", ad_text(slot, ATTR_NAME), ad_text(slot, ATTR_MY_ADDRESS));
    const struct ad *ad;

    ad_set_string(item, ATTR_NAME, name);
    ad_set_int(item, ATTR_START_TIME, ad_int(slot, ATTR_ENTERED_CURRENT_STATE, 0));
    ad = ad_finish(item);
    wire_put_numbered(wire, list, ad);
    ad_release(ad);
    free(name);
}

static enum command_result send_slots(void *state, struct cedar_connection *connection)
{
    struct slot_list_reply *reply = state;
    struct wire *wire = cedar_wire(connection);
    double until = clock_steady() + PACE_SLICE_S;
    const struct stored_ad *slot;

    while (collector_cursor_step(reply->cursor, &slot)) {
        if (slot != NULL && !slot->is_absent && is_charged_to(slot->ad, reply->submitter))
            put_slot(wire, &reply->list, slot->ad);
        if (clock_steady() >= until)
            return COMMAND_STREAMING;
    }
    wire_end_numbered(wire, &reply->list, ad_begin(reply->store));
    return COMMAND_CLOSE;
}

static void slot_list_reply_destroy(void *state)
{
    struct slot_list_reply *reply = state;

    collector_cursor_destroy(reply->cursor);
    free(reply->submitter);
    free(reply);
}

static enum command_result handle_slot_list(const struct incoming_command *in,
                                            struct allot_err *err)
{
    const char *submitter = wire_get_string(in->wire);
    struct slot_list_reply reply;

    if (submitter[0] == '\0')
        return err_set(err, "GET_RESLIST names no submitter");
    reply = (struct slot_list_reply){ in->htcondor->store, xstrdup(submitter),
                                      collector_cursor_create(in->htcondor->collector, ADTYPE_SLOT,
                                                              NULL),
                                      wire_begin_numbered(in->wire) };
    *in->stream = (struct reply_stream){ send_slots, slot_list_reply_destroy,
                                         .state = xmemdup(&reply, sizeof(reply)) };
    return COMMAND_STREAMING;
}

static struct ledger_change get_change(struct wire *wire, enum change_kind kind)
{
    struct ledger_change change = { .kind = kind, .name = "" };

    if (kind != CHANGE_RESET_ALL_USAGE)
        change.name = wire_get_string(wire);
    if (kind == CHANGE_PRIORITY || kind == CHANGE_FACTOR || kind == CHANGE_USAGE)
        change.value = wire_get_real(wire);
    else if (kind < CHANGE_RESET_USAGE)
        change.value = (double)wire_get_int(wire);
    return change;
}

static int check_factor_right(const struct incoming_command *in, const char *submitter,
                              struct allot_err *err)
{
    static const struct command_rule as_administrator = RULE(SET_PRIORITYFACTOR, ADMINISTRATOR);

    if (peer_may(in->peer, as_administrator.needs) ||
        policy_delegates_factor(manager_policy(in->htcondor->manager), in->identity->user,
                                submitter))
        return 0;
    return err_denied(err, in->peer, &as_administrator);
}

static enum command_result handle_change(const struct incoming_command *in, struct allot_err *err)
{
    struct ledger_change change = get_change(in->wire, in->entry->change);
    const struct server *server = in->htcondor->server;
    int rc;

    if (wire_is_faulty(in->wire))
        return err_set(err, "its %s is malformed", in->entry->rule.name);
    rc = change.kind == CHANGE_FACTOR ? check_factor_right(in, change.name, err) : 0;
    if (rc == 0 && !server_leads(server))
        rc = err_set(err, "%s", server_standby_reason(server));
    if (rc == 0)
        rc = accountant_change(server_service(server, &accountant_service), &change,
                               in->peer->principal, err);
    /* Only this one has a reply. */
    if (change.kind == CHANGE_FACTOR) {
        struct ad_builder *reply = ad_begin(in->htcondor->store);

        ad_set_int(reply, ATTR_ERROR_CODE, rc < 0);
        if (rc < 0)
            ad_set_string(reply, ATTR_ERROR_STRING, err->text);
        wire_send_ad(in->wire, reply);
    }
    return rc < 0 ? COMMAND_FAILED : COMMAND_CLOSE;
}

/* clang-format off */
static const struct command_entry commands[] = {
    { BARE_RULE(GET_PRIORITY, READ),             handle_priorities, { 0 } },
    { BARE_RULE(GET_PRIORITY_ROLLUP, READ),      handle_priorities, { 0 } },
    { RULE(GET_RESLIST, READ),                   handle_slot_list,  { 0 } },
    { RULE(SET_PRIORITY, ADMINISTRATOR),         handle_change, .change = CHANGE_PRIORITY },
    { RULE(SET_PRIORITYFACTOR, WRITE),           handle_change, .change = CHANGE_FACTOR },
    { RULE(SET_ACCUMUSAGE, ADMINISTRATOR),       handle_change, .change = CHANGE_USAGE },
    { RULE(SET_BEGINTIME, ADMINISTRATOR),        handle_change, .change = CHANGE_FIRST_USED },
    { RULE(SET_LASTTIME, ADMINISTRATOR),         handle_change, .change = CHANGE_LAST_USED },
    { RULE(SET_CEILING, ADMINISTRATOR),          handle_change, .change = CHANGE_CEILING },
    { RULE(SET_FLOOR, ADMINISTRATOR),            handle_change, .change = CHANGE_FLOOR },
    { RULE(RESET_USAGE, ADMINISTRATOR),          handle_change, .change = CHANGE_RESET_USAGE },
    { RULE(DELETE_USER, ADMINISTRATOR),          handle_change, .change = CHANGE_DELETE },
    { BARE_RULE(RESET_ALL_USAGE, ADMINISTRATOR), handle_change, .change = CHANGE_RESET_ALL_USAGE },
};
/* clang-format on */

void priority_commands_register(command_table *table)
{
    command_table_add(table, commands, ARRAY_SIZE(commands));
}
