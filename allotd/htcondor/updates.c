#include "allotd/htcondor/updates.h"

#include "base/clock.h"
#include "pool/attr_names.h"
#include "pool/private.h"

static bool has_looped(const struct htcondor *htcondor, const struct ad *ad)
{
    return strstr(ad_text(ad, FORWARDED_BY), htcondor->instance) != NULL;
}

/* A command for one type, or the generic one, must not be a way round the right to another. */
static int check_type(const struct order *order, const char *type, struct allot_err *err)
{
    const struct command *proper = command_for_type(handle_update, type);

    if (!peer_may(&order->visit->peer, proper->rule.needs))
        return err_denied(err, &order->visit->peer, &proper->rule);
    return 0;
}

static int allows(void *context, const struct ad *ad, struct allot_err *err)
{
    const struct order *order = context;

    if (has_looped(order->htcondor, ad))
        return err_set(err, "CONDOR_VIEW_HOST leads back to this collector");
    return check_type(order, ad_text(ad, ATTR_MY_TYPE), err);
}

static struct ad_sender sender_of(const struct order *order)
{
    return (struct ad_sender){
        .origin = ORIGIN_HTCONDOR,
        .identity = order->visit->identity.user,
        .method = auth_method_name(order->visit->identity.method),
        /* As in HTCondor, where a daemon's identity may differ from one session to the next. */
        .may_replace_any = true,
        .now = clock_epoch(),
        .steady_now = clock_steady(),
        .allows = allows,
        .context = (void *)order,
    };
}

static enum visit_next conclude(const struct order *order, int rc, struct allot_err *err)
{
    struct server_counters *counters = server_counters(order->htcondor->server);
    const struct peer *peer = &order->visit->peer;

    if (wire_is_faulty(order->wire))
        return VISIT_FAILED;
    if (rc < 0)
        log_refusal("refused %s from %s at %s: %s", order->command->rule.name, peer->principal,
                    peer->address, err->text);
    ++*(rc < 0 ? &counters->ads_refused : &counters->ads_updated);
    return VISIT_STAYS;
}

static int get_attributes(const struct order *order, struct ad_builder *builder,
                          struct allot_err *err)
{
    const struct peer *peer = &order->visit->peer;
    int rc = wire_get_attributes(order->wire, builder, err);

    if (rc > 0)
        log_refusal("%s from %s at %s has attributes that count as error: %s",
                    order->command->rule.name, peer->principal, peer->address, err->text);
    return rc < 0 ? -1 : 0;
}

/* A slot's second ad holds its claim ids. */
static int get_secrets(const struct order *order, const struct ad **secrets, struct allot_err *err)
{
    struct ad_builder *builder = ad_begin(order->htcondor->store);
    int rc = wire_has_more(order->wire) ? get_attributes(order, builder, err) : 0;

    *secrets = ad_extract(builder, attr_is_private);
    ad_abandon(builder);
    return rc;
}

static bool names_type(const struct ad_name *name)
{
    return ascii_lower(name->spelling[0]) == 'm' && strcasecmp(name->spelling, ATTR_MY_TYPE) == 0;
}

/* The command decides, as in HTCondor, unless it is the generic one. */
static const char *type_meant(const struct command *command, const char *claimed)
{
    if (command->type == NULL)
        return claimed;
    if (strcmp(command->type, "Machine") == 0 && strcasecmp(claimed, STARTD_TYPE) == 0)
        return STARTD_TYPE;
    return command->type;
}

static void settle_type(const struct command *command, struct ad_builder *update)
{
    const struct ad *claimed = ad_extract(update, names_type);
    const char *type = type_meant(command, ad_text(claimed, ATTR_MY_TYPE));

    if (type[0] != '\0')
        ad_set_string(update, ATTR_MY_TYPE, type);
    ad_release(claimed);
}

enum visit_next handle_update(const struct order *order, struct allot_err *err)
{
    struct collector *collector = order->htcondor->collector;
    struct ad_builder *update = collector_begin(collector);
    struct ad_sender sender = sender_of(order);
    const struct ad *secrets = NULL;
    int rc = -1;

    if (get_attributes(order, update, err) < 0 || get_secrets(order, &secrets, err) < 0) {
        ad_abandon(update);
    } else {
        settle_type(order->command, update);
        rc = collector_update(collector, update, secrets, &sender, err);
    }
    ad_release(secrets);
    if (order->command->rule.number == UPDATE_STARTD_AD_WITH_ACK)
        wire_send_int(order->wire, rc == 0);
    return conclude(order, rc, err);
}

enum visit_next handle_merge(const struct order *order, struct allot_err *err)
{
    struct ad_builder *builder = ad_begin(order->htcondor->store);
    struct ad_sender sender = sender_of(order);
    int rc = get_attributes(order, builder, err);
    const struct ad *changes;

    ad_set_string(builder, ATTR_MY_TYPE, order->command->type);
    changes = ad_finish(builder);
    if (rc == 0)
        rc = collector_merge(order->htcondor->collector, changes, &sender, err);
    ad_release(changes);
    return conclude(order, rc, err);
}

static int invalidate(const struct order *order, const struct ad *which, struct allot_err *err)
{
    const char *type = type_meant(order->command, ad_text(which, ATTR_TARGET_TYPE));
    struct ad_sender sender = sender_of(order);

    if (has_looped(order->htcondor, which))
        return 0;
    if (check_type(order, type, err) < 0)
        return -1;
    /* An expression could hit anything, so it removes only what its sender advertised. */
    sender.may_replace_any = *ad_text(which, ATTR_NAME) != '\0';
    return collector_invalidate(order->htcondor->collector, type, which, &sender, err);
}

enum visit_next handle_invalidate(const struct order *order, struct allot_err *err)
{
    struct ad_builder *builder = ad_begin(order->htcondor->store);
    int rc = get_attributes(order, builder, err);
    const struct ad *which = ad_finish(builder);

    if (rc == 0)
        rc = invalidate(order, which, err);
    ad_release(which);
    return conclude(order, rc, err);
}
