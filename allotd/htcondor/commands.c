/* commands.c - the table of the commands that allotd serves, and the few that are generic. */
#include "accountant/change.h"
#include "allotd/htcondor/priorities.h"
#include "allotd/htcondor/queries.h"
#include "allotd/htcondor/schedd/schedds.h"
#include "allotd/htcondor/updates.h"
#include "base/log.h"
#include "pool/attr_names.h"

static command_handler handle_nothing, handle_reschedule, handle_reconfig, handle_instance;
static command_handler refuse, refuse_with_ad;

#define RULE(number, level)                                                                        \
    {                                                                                              \
        number, #number, PERMIT_##level, false                                                     \
    }
#define BARE_RULE(number, level)                                                                   \
    {                                                                                              \
        number, #number, PERMIT_##level, true                                                      \
    }

/* clang-format off */
#define AD_TYPE(name, update, query, invalidate, level) \
    { { update, #update, PERMIT_##level, false },         handle_update,     .type = (name) }, \
    { { query, #query, PERMIT_READ, false },              handle_query,      .type = (name) }, \
    { { invalidate, #invalidate, PERMIT_##level, false }, handle_invalidate, .type = (name) }

static const struct command commands[] = {
    AD_TYPE("Machine", UPDATE_STARTD_AD, QUERY_STARTD_ADS, INVALIDATE_STARTD_ADS, ADVERTISE_STARTD),
    AD_TYPE("Submitter", UPDATE_SUBMITTOR_AD, QUERY_SUBMITTOR_ADS, INVALIDATE_SUBMITTOR_ADS,
            ADVERTISE_SCHEDD),
    AD_TYPE("Scheduler", UPDATE_SCHEDD_AD, QUERY_SCHEDD_ADS, INVALIDATE_SCHEDD_ADS,
            ADVERTISE_SCHEDD),
    AD_TYPE("DaemonMaster", UPDATE_MASTER_AD, QUERY_MASTER_ADS, INVALIDATE_MASTER_ADS,
            ADVERTISE_MASTER),
    AD_TYPE("Negotiator", UPDATE_NEGOTIATOR_AD, QUERY_NEGOTIATOR_ADS, INVALIDATE_NEGOTIATOR_ADS,
            NEGOTIATOR),
    AD_TYPE("Accounting", UPDATE_ACCOUNTING_AD, QUERY_ACCOUNTING_ADS, INVALIDATE_ACCOUNTING_ADS,
            NEGOTIATOR),
    AD_TYPE("Collector", UPDATE_COLLECTOR_AD, QUERY_COLLECTOR_ADS, INVALIDATE_COLLECTOR_ADS, DAEMON),
    AD_TYPE("Grid", UPDATE_GRID_AD, QUERY_GRID_ADS, INVALIDATE_GRID_ADS, DAEMON),
    AD_TYPE("License", UPDATE_LICENSE_AD, QUERY_LICENSE_ADS, INVALIDATE_LICENSE_ADS, DAEMON),
    AD_TYPE("Storage", UPDATE_STORAGE_AD, QUERY_STORAGE_ADS, INVALIDATE_STORAGE_ADS, DAEMON),
    AD_TYPE(NULL, UPDATE_AD_GENERIC, QUERY_GENERIC_ADS, INVALIDATE_ADS_GENERIC, DAEMON),
    { RULE(UPDATE_STARTD_AD_WITH_ACK, ADVERTISE_STARTD), handle_update, .type = "Machine" },
    { RULE(MERGE_STARTD_AD, NEGOTIATOR),                 handle_merge,  .type = "Machine" },
    { RULE(QUERY_STARTD_PVT_ADS, NEGOTIATOR),            handle_query,  .type = PRIVATE_SLOT_TYPE },
    { RULE(QUERY_MULTIPLE_PVT_ADS, NEGOTIATOR),          handle_query,  .type = NULL },
    { RULE(QUERY_MULTIPLE_ADS, READ),                    handle_query,  .type = NULL },
    { RULE(QUERY_ANY_ADS, READ),                         handle_query,  .type = ANY_TYPE },
    { RULE(QUERY_HAD_ADS, READ),                         handle_query,  .type = "HAD" },

    { BARE_RULE(RESCHEDULE, ADVERTISE_SCHEDD),   handle_reschedule, { 0 } },
    { BARE_RULE(GET_PRIORITY, READ),             handle_priorities, { 0 } },
    { BARE_RULE(GET_PRIORITY_ROLLUP, READ),      handle_priorities, { 0 } },
    { RULE(GET_RESLIST, READ),                   handle_slot_list,  { 0 } },
    { RULE(SET_PRIORITY, ADMINISTRATOR),         handle_change, .change = CHANGE_PRIORITY },
    { RULE(SET_PRIORITYFACTOR, ADMINISTRATOR),   handle_change, .change = CHANGE_FACTOR },
    { RULE(SET_ACCUMUSAGE, ADMINISTRATOR),       handle_change, .change = CHANGE_USAGE },
    { RULE(SET_BEGINTIME, ADMINISTRATOR),        handle_change, .change = CHANGE_FIRST_USED },
    { RULE(SET_LASTTIME, ADMINISTRATOR),         handle_change, .change = CHANGE_LAST_USED },
    { RULE(SET_CEILING, ADMINISTRATOR),          handle_change, .change = CHANGE_CEILING },
    { RULE(SET_FLOOR, ADMINISTRATOR),            handle_change, .change = CHANGE_FLOOR },
    { RULE(RESET_USAGE, ADMINISTRATOR),          handle_change, .change = CHANGE_RESET_USAGE },
    { RULE(DELETE_USER, ADMINISTRATOR),          handle_change, .change = CHANGE_DELETE },
    { BARE_RULE(RESET_ALL_USAGE, ADMINISTRATOR), handle_change, .change = CHANGE_RESET_ALL_USAGE },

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

    { RULE(CCB_REGISTER, READ),                  refuse,         .feature = "CCB" },
    { RULE(CCB_REQUEST, READ),                   refuse_with_ad, .feature = "CCB" },
    { RULE(UPDATE_HAD_AD, READ),                 refuse,         .feature = "HAD" },
    { RULE(UPDATE_OWN_SUBMITTOR_AD, READ),       refuse,         .feature = "flocking as a user" },
    { RULE(IMPERSONATION_TOKEN_REQUEST, READ),   refuse_with_ad, .feature = "token requests" },
    { RULE(DC_GET_SESSION_TOKEN, READ),          refuse_with_ad, .feature = "token requests" },
    { RULE(DC_START_TOKEN_REQUEST, READ),        refuse_with_ad, .feature = "token requests" },
    { RULE(DC_FINISH_TOKEN_REQUEST, READ),       refuse_with_ad, .feature = "token requests" },
    { RULE(DC_LIST_TOKEN_REQUEST, READ),         refuse_with_ad, .feature = "token requests" },
    { RULE(DC_APPROVE_TOKEN_REQUEST, READ),      refuse_with_ad, .feature = "token requests" },
    { RULE(DC_AUTO_APPROVE_TOKEN_REQUEST, READ), refuse_with_ad, .feature = "token requests" },
};
/* clang-format on */

const struct command_rule *command_rule_at(size_t index)
{
    return index < ARRAY_SIZE(commands) ? &commands[index].rule : NULL;
}

const struct command *command_for_type(command_handler *handle, const char *type)
{
    const struct command *command = commands;

    if (strcasecmp(type, STARTD_TYPE) == 0)
        type = "Machine";
    while (command->handle != handle ||
           (command->type != NULL && strcasecmp(command->type, type) != 0))
        command++;
    return command;
}

static enum visit_next handle_nothing(const struct order *order, struct allot_err *err)
{
    (void)order;
    (void)err;
    return VISIT_ENDS;
}

static enum visit_next handle_reschedule(const struct order *order, struct allot_err *err)
{
    (void)err;
    schedds_reschedule(order->htcondor->schedds, order->visit->peer.address);
    return VISIT_ENDS;
}

static enum visit_next handle_reconfig(const struct order *order, struct allot_err *err)
{
    const struct peer *peer = &order->visit->peer;

    if (server_reload(order->htcondor->server, err) < 0)
        return err_prefix(err, "keeping the old configuration");
    log_info("%s at %s reconfigured allotd", peer->principal, peer->address);
    return VISIT_ENDS;
}

static enum visit_next handle_instance(const struct order *order, struct allot_err *err)
{
    (void)err;
    wire_put_raw(order->wire, span_of(order->htcondor->instance));
    wire_end_message(order->wire);
    return VISIT_ENDS;
}

static enum visit_next refuse(const struct order *order, struct allot_err *err)
{
    return err_set(err, "Allot does not support %s", order->command->feature);
}

/* For the commands whose clients show an ErrorString. */
static enum visit_next refuse_with_ad(const struct order *order, struct allot_err *err)
{
    struct ad_builder *reply = ad_begin(order->htcondor->store);

    refuse(order, err);
    ad_set_bool(reply, ATTR_RESULT, false);
    ad_set_int(reply, ATTR_ERROR_CODE, 1);
    ad_set_string(reply, ATTR_ERROR_STRING, err->text);
    ad_set_int(reply, ATTR_OWNER, 0); /* marks the end of a list */
    wire_send_ad(order->wire, reply);
    return VISIT_FAILED;
}
