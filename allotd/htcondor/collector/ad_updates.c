#include "allotd/htcondor/collector/ad_updates.h"

#include "allotd/htcondor/collector/ad_commands.h"
#include "allotd/htcondor/collector/startd_ads.h"
#include "base/clock.h"
#include "collector/ad_types.h"
#include "pool/attr_names.h"
#include "pool/private.h"

/* A forwarded ad lists the instances of allotd that it has passed through. */
static bool has_looped(const struct htcondor *htcondor, const struct ad *ad)
{
    return strstr(ad_text(ad, ATTR_ALLOT_FORWARDED_BY), htcondor->instance) != NULL;
}

/* The generic command must not be a way round the right to one type. */
static int check_type(const struct incoming_command *in, const char *type, struct allot_err *err)
{
    if (!peer_may(in->peer, type_permission(type))) {
        struct command_rule proper = ad_command_rule(AD_UPDATE, type);

        return err_denied(err, in->peer, &proper);
    }
    return 0;
}

static int allows(void *context, const struct ad *ad, struct allot_err *err)
{
    const struct incoming_command *in = context;

    if (has_looped(in->htcondor, ad))
        return err_set(err, "CONDOR_VIEW_HOST leads back to this collector");
    return in->entry->type != NULL ? 0 : check_type(in, ad_text(ad, ATTR_MY_TYPE), err);
}

static struct ad_sender sender_of(const struct incoming_command *in)
{
    return (struct ad_sender){
        .origin = ORIGIN_HTCONDOR,
        .identity = in->identity->user,
        .method = auth_method_name(in->identity->method),
        /* As in HTCondor, where a daemon's identity may differ from one session to the next. */
        .may_replace_any = true,
        .now = clock_epoch(),
        .steady_now = clock_steady(),
        .allows = allows,
        .context = (void *)in,
    };
}

static enum command_result conclude(const struct incoming_command *in, int rc,
                                    struct allot_err *err)
{
    struct server_counters *counters = server_counters(in->htcondor->server);

    if (wire_is_faulty(in->wire))
        return COMMAND_FAILED;
    if (rc < 0)
        log_refusal("refused %s from %s at %s: %s", in->entry->rule.name, in->peer->principal,
                    in->peer->address, err->text);
    ++*(rc < 0 ? &counters->ads_refused : &counters->ads_updated);
    return COMMAND_KEEP_OPEN;
}

static int get_attributes(const struct incoming_command *in, struct ad_builder *builder,
                          struct allot_err *err)
{
    int rc = wire_get_attributes(in->wire, builder, err);

    if (rc > 0)
        log_refusal("%s from %s at %s has attributes that count as error: %s", in->entry->rule.name,
                    in->peer->principal, in->peer->address, err->text);
    return rc < 0 ? -1 : 0;
}

/* A slot's second ad holds its claim ids. */
static int get_secrets(const struct incoming_command *in, const struct ad **secrets,
                       struct allot_err *err)
{
    struct ad_builder *builder = ad_begin(in->htcondor->store);
    int rc = wire_has_more(in->wire) ? get_attributes(in, builder, err) : 0;

    *secrets = ad_extract(builder, attr_is_private);
    ad_abandon(builder);
    return rc;
}

/* The command decides, as in HTCondor, unless it is the generic one. */
static const char *type_meant(const struct command_entry *command, const char *claimed)
{
    if (command->type == NULL)
        return claimed;
    if (strcmp(command->type, ADTYPE_SLOT) == 0 && strcasecmp(claimed, ADTYPE_STARTD) == 0)
        return ADTYPE_STARTD;
    return command->type;
}

/* glideinWMS sends types of its own with a master's commands, and finds them by their MyType. */
static bool keeps_own_type(const struct command_entry *command, const char *claimed)
{
    return command->type != NULL && !type_is_slot(command->type) && claimed[0] != '\0' &&
           ad_command_rule(AD_UPDATE, claimed).number == UPDATE_AD_GENERIC;
}

/* Returns whether it is a slot. */
static bool settle_type(const struct command_entry *command, struct ad_builder *update,
                        struct ad_sender *sender)
{
    const char *claimed = ad_text_so_far(update, ATTR_MY_TYPE), *type = claimed;

    if (keeps_own_type(command, claimed))
        sender->type = command->type;
    else
        type = type_meant(command, claimed);
    if (strcmp(type, claimed) != 0)
        ad_set_string(update, ATTR_MY_TYPE, type);
    return type_is_slot(type);
}

/* Each daemon has its own order of attributes, so only its own last ad is like the next. */
static struct ad_builder *begin_update(const struct incoming_command *in)
{
    if (in->entry->type == NULL)
        return collector_begin(in->htcondor->collector);
    return collector_begin_named(in->htcondor->collector, in->entry->type,
                                 wire_peek_name(in->wire));
}

static int store_update(const struct incoming_command *in, struct ad_builder *update,
                        const struct ad *secrets, struct allot_err *err)
{
    struct collector *collector = in->htcondor->collector;
    struct ad_sender sender = sender_of(in);
    bool is_slot = settle_type(in->entry, update, &sender);
    struct ad_builder *daemon_ad;

    if (is_slot && in->entry->rule.number == UPDATE_STARTD_AD_WITH_ACK)
        update = startd_ads_go_offline(update, server_config(in->htcondor->server), sender.now);
    if (collector_update(collector, update, secrets, &sender, err) < 0)
        return -1;
    daemon_ad = is_slot ? startd_ads_daemon_ad(collector_latest(collector)) : NULL;
    if (daemon_ad != NULL)
        collector_update(collector, daemon_ad, NULL, &sender, NULL);
    return 0;
}

static enum command_result handle_update(const struct incoming_command *in, struct allot_err *err)
{
    struct ad_builder *update = begin_update(in);
    const struct ad *secrets = NULL;
    int rc = -1;

    if (get_attributes(in, update, err) < 0 || get_secrets(in, &secrets, err) < 0)
        ad_abandon(update);
    else
        rc = store_update(in, update, secrets, err);
    ad_release(secrets);
    if (in->entry->rule.number == UPDATE_STARTD_AD_WITH_ACK)
        wire_send_int(in->wire, rc == 0);
    return conclude(in, rc, err);
}

static enum command_result handle_merge(const struct incoming_command *in, struct allot_err *err)
{
    struct ad_builder *builder = ad_begin(in->htcondor->store);
    struct ad_sender sender = sender_of(in);
    int rc = get_attributes(in, builder, err);
    const struct ad *changes;

    ad_set_string(builder, ATTR_MY_TYPE, in->entry->type);
    changes = ad_finish(builder);
    if (rc == 0)
        rc = collector_merge(in->htcondor->collector, changes, &sender, err);
    ad_release(changes);
    return conclude(in, rc, err);
}

static int invalidate(const struct incoming_command *in, const struct ad *which,
                      struct allot_err *err)
{
    const char *type = type_meant(in->entry, ad_text(which, ATTR_TARGET_TYPE));
    struct ad_sender sender = sender_of(in);

    if (has_looped(in->htcondor, which))
        return 0;
    if (check_type(in, type, err) < 0)
        return -1;
    /* An expression could hit anything, so it removes only what its sender advertised. */
    sender.may_replace_any = name_of_ad(which) != NULL;
    if (type_is_slot(type) && sender.may_replace_any) /* that which was made from the slot */
        collector_invalidate(in->htcondor->collector, ADTYPE_STARTD, which, &sender, NULL);
    return collector_invalidate(in->htcondor->collector, type, which, &sender, err);
}

static enum command_result handle_invalidate(const struct incoming_command *in,
                                             struct allot_err *err)
{
    struct ad_builder *builder = ad_begin(in->htcondor->store);
    int rc = get_attributes(in, builder, err);
    const struct ad *which = ad_finish(builder);

    if (rc == 0)
        rc = invalidate(in, which, err);
    ad_release(which);
    return conclude(in, rc, err);
}

void ad_updates_register(command_table *table)
{
    const struct command_entry others[] = {
        { { UPDATE_STARTD_AD_WITH_ACK, "UPDATE_STARTD_AD_WITH_ACK",
            .needs = type_permission(ADTYPE_SLOT) },
          handle_update,
          .type = ADTYPE_SLOT },
        { RULE(MERGE_STARTD_AD, NEGOTIATOR), handle_merge, .type = ADTYPE_SLOT },
    };

    ad_commands_add(table, AD_UPDATE, handle_update);
    ad_commands_add(table, AD_INVALIDATE, handle_invalidate);
    command_table_add(table, others, ARRAY_SIZE(others));
}
