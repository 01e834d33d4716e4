#include "allotd/htcondor/command_table.h"

#include <event2/event.h>

#include "allotd/htcondor/accounting/priority_commands.h"
#include "allotd/htcondor/ccb/ccb_client.h"
#include "allotd/htcondor/ccb/ccb_server.h"
#include "allotd/htcondor/collector/ad_queries.h"
#include "allotd/htcondor/collector/ad_updates.h"
#include "allotd/htcondor/command/config_commands.h"
#include "allotd/htcondor/schedd/schedds.h"
#include "allotd/htcondor/tokens/token_commands.h"
#include "base/log.h"
#include "pool/attr_names.h"

static command_handler handle_nothing, handle_reschedule, handle_reconfig, handle_instance;
static command_handler handle_off, refuse, refuse_with_ad;

/* clang-format off */
static const struct command_entry commands[] = {
    { BARE_RULE(RESCHEDULE, ADVERTISE_SCHEDD),             handle_reschedule, { 0 } },
    { BARE_RULE(DC_RECONFIG, ADMINISTRATOR),               handle_reconfig, { 0 } },
    { BARE_RULE(DC_RECONFIG_FULL, ADMINISTRATOR),          handle_reconfig, { 0 } },
    { BARE_RULE(DC_QUERY_INSTANCE, READ),                  handle_instance, { 0 } },
    { BARE_RULE(DC_NOP, READ),                             handle_nothing,  { 0 } },
    { BARE_RULE(DC_NOP_READ, READ),                        handle_nothing,  { 0 } },
    { BARE_RULE(DC_NOP_WRITE, WRITE),                      handle_nothing,  { 0 } },
    { BARE_RULE(DC_NOP_NEGOTIATOR, NEGOTIATOR),            handle_nothing,  { 0 } },
    { BARE_RULE(DC_NOP_ADMINISTRATOR, ADMINISTRATOR),      handle_nothing,  { 0 } },
    { BARE_RULE(DC_NOP_DAEMON, DAEMON),                    handle_nothing,  { 0 } },
    { BARE_RULE(DC_NOP_ADVERTISE_STARTD, ADVERTISE_STARTD), handle_nothing, { 0 } },
    { BARE_RULE(DC_NOP_ADVERTISE_SCHEDD, ADVERTISE_SCHEDD), handle_nothing, { 0 } },
    { BARE_RULE(DC_NOP_ADVERTISE_MASTER, ADVERTISE_MASTER), handle_nothing, { 0 } },

    { RULE(UPDATE_HAD_AD, READ),                 refuse,         .feature = "HAD" },
    { RULE(UPDATE_OWN_SUBMITTOR_AD, READ),       refuse,         .feature = "flocking as a user" },
    { RULE(IMPERSONATION_TOKEN_REQUEST, READ),   refuse_with_ad, .feature = "impersonation tokens" },
};

/* For condor_off and condor_restart, where they do not go through the master. */
static const struct command_entry off_commands[] = {
    { BARE_RULE(DC_OFF_GRACEFUL, ADMINISTRATOR), handle_off, { 0 } },
    { BARE_RULE(DC_OFF_FAST, ADMINISTRATOR),     handle_off, { 0 } },
    { BARE_RULE(DC_OFF_PEACEFUL, ADMINISTRATOR), handle_off, { 0 } },
};
/* clang-format on */

/* A negotiator alone holds only copies, so nobody may send it ads or take it for a collector. */
static void drop_collector_commands(command_table *table)
{
    size_t kept = 0;

    vec_foreach (entry, table) {
        int number = entry->rule.number;

        if (number >= RESCHEDULE || number == QUERY_NEGOTIATOR_ADS ||
            number == QUERY_ACCOUNTING_ADS || number == CCB_REVERSE_CONNECT)
            table->items[kept++] = *entry;
    }
    table->count = kept;
}

command_table served_commands(enum daemon_role role)
{
    command_table table = { 0 };

    /* Updates come first, since they are looked up most. */
    ad_updates_register(&table);
    ad_queries_register(&table);
    ccb_server_register(&table);
    ccb_client_register(&table);
    priority_commands_register(&table);
    config_commands_register(&table);
    token_commands_register(&table);
    command_table_add(&table, commands, ARRAY_SIZE(commands));
    if (role != DAEMON_ROLE_NONE)
        command_table_add(&table, off_commands, ARRAY_SIZE(off_commands));
    if (role == DAEMON_ROLE_NEGOTIATOR)
        drop_collector_commands(&table);
    return table;
}

static enum command_result handle_nothing(const struct incoming_command *in, struct allot_err *err)
{
    (void)in;
    (void)err;
    return COMMAND_CLOSE;
}

static enum command_result handle_reschedule(const struct incoming_command *in,
                                             struct allot_err *err)
{
    (void)err;
    schedds_reschedule(in->htcondor->schedds, in->peer->address);
    return COMMAND_CLOSE;
}

static enum command_result handle_reconfig(const struct incoming_command *in, struct allot_err *err)
{
    const struct peer *peer = in->peer;

    if (server_reload(in->htcondor->server, err) < 0)
        return err_prefix(err, "keeping the old configuration");
    log_info("%s at %s reconfigured allotd", peer->principal, peer->address);
    return COMMAND_CLOSE;
}

static enum command_result handle_off(const struct incoming_command *in, struct allot_err *err)
{
    (void)err;
    log_info("%s at %s stops allotd", in->peer->principal, in->peer->address);
    event_base_loopbreak(server_events(in->htcondor->server));
    return COMMAND_CLOSE;
}

static enum command_result handle_instance(const struct incoming_command *in, struct allot_err *err)
{
    (void)err;
    wire_put_raw(in->wire, span_of(in->htcondor->instance));
    wire_end_message(in->wire);
    return COMMAND_CLOSE;
}

static enum command_result refuse(const struct incoming_command *in, struct allot_err *err)
{
    return err_set(err, "Allot does not support %s", in->entry->feature);
}

/* For the commands whose clients show an ErrorString. */
static enum command_result refuse_with_ad(const struct incoming_command *in, struct allot_err *err)
{
    struct ad_builder *reply = ad_begin(in->htcondor->store);

    refuse(in, err);
    ad_set_bool(reply, ATTR_RESULT, false);
    ad_set_int(reply, ATTR_ERROR_CODE, 1);
    ad_set_string(reply, ATTR_ERROR_STRING, err->text);
    wire_send_ad(in->wire, reply);
    return COMMAND_FAILED;
}
