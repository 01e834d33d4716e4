/* collection_update.c - the requests that change ads, and whose ads they may change. */
#include <string.h>
#include <strings.h>

#include "allotd/services/collection_calls.h"
#include "base/map.h"
#include "collector/ad_types.h"
#include "pool/attr_names.h"

/* The ads of one request. One that is refused does not keep the others out. */
struct delivery {
    struct collection *collection;
    struct collector *collector;
    const struct peer *peer;
    struct ad_sender sender;
    bool is_complete;
    struct map names; /* of the ads so far, if it is complete */
    size_t applied;
    size_t refused;
    bool was_denied; /* that was the cause of the first refusal */
    struct allot_err first_refusal;
};

/* Ends the builder. Returns how many ads it changed, or -1. */
typedef int ad_action(struct delivery *delivery, struct ad_builder *builder, struct allot_err *err);

/* An administrator sets priorities anyway, and sends dumps that hold a negotiator's ads. */
static bool may_send(const struct peer *peer, enum permission needed)
{
    return peer_may(peer, needed) ||
           (needed == PERMIT_NEGOTIATOR && peer_may(peer, PERMIT_ADMINISTRATOR));
}

/* A node's name has no "@", so no two nodes can own one slot name. */
static bool is_own_name(const struct peer *node, const char *name)
{
    const char *at = strrchr(name, '@');

    return strcasecmp(at != NULL ? at + 1 : name, node->name) == 0;
}

static int deny(struct delivery *delivery)
{
    delivery->was_denied |= delivery->refused == 0;
    return -1;
}

static int check_key(struct delivery *delivery, const struct ad *ad, struct allot_err *err)
{
    const struct peer *peer = delivery->peer;
    const char *type = ad_string(ad, ATTR_MY_TYPE);
    const char *name = peer->role == ROLE_NODE ? ad_string(ad, ATTR_NAME) : name_of_ad(ad);

    if (type == NULL || name == NULL)
        return err_set(err, "an ad has no MyType or no Name");
    if (!may_send(peer, type_permission(type))) {
        err_set(err, "the %s ad %s needs %s, which %s lacks", type, name,
                permission_name(type_permission(type)), peer->principal);
        return deny(delivery);
    }
    if (peer->role == ROLE_NODE && !is_own_name(peer, name)) {
        err_set(err, "%s is no slot of the node %s", name, peer->name);
        return deny(delivery);
    }
    return 0;
}

static int allows(void *context, const struct ad *ad, struct allot_err *err)
{
    struct delivery *delivery = context;
    const char *machine;

    if (check_key(delivery, ad, err) < 0)
        return -1;
    if (delivery->peer->role != ROLE_NODE)
        return 0;
    machine = ad_string(ad, ATTR_MACHINE);
    if (machine == NULL || strcasecmp(machine, delivery->peer->name) != 0) {
        err_set(err, "the Machine of %s must be \"%s\"", ad_string(ad, ATTR_NAME),
                delivery->peer->name);
        return deny(delivery);
    }
    if (delivery->is_complete)
        map_entry(&delivery->names, ad_string(ad, ATTR_NAME));
    return 0;
}

static int update(struct delivery *delivery, struct ad_builder *builder, struct allot_err *err)
{
    return collector_update(delivery->collector, builder, NULL, &delivery->sender, err) < 0 ? -1
                                                                                            : 1;
}

static int merge(struct delivery *delivery, struct ad_builder *builder, struct allot_err *err)
{
    const struct ad *changes = ad_finish(builder);
    int rc = check_key(delivery, changes, err);

    if (rc == 0)
        rc = collector_merge(delivery->collector, changes, &delivery->sender, err);
    ad_release(changes);
    return rc < 0 ? -1 : 1;
}

static int invalidate(struct delivery *delivery, struct ad_builder *builder, struct allot_err *err)
{
    const struct ad *which = ad_finish(builder);
    int rc = check_key(delivery, which, err);

    if (rc == 0)
        rc = collector_invalidate(delivery->collector, ad_string(which, ATTR_MY_TYPE), which,
                                  &delivery->sender, err);
    ad_release(which);
    return rc;
}

static void note_refusal(struct delivery *delivery, const struct allot_err *cause)
{
    if (delivery->refused++ == 0)
        delivery->first_refusal = *cause;
}

static void apply_all(struct delivery *delivery, struct span body, ad_action *apply)
{
    struct allot_err err;

    for (size_t number = 1; body.len > 0; number++) {
        struct ad_builder *builder = collector_begin(delivery->collector);
        size_t line = 0;
        int count;

        if (ad_set_lines(builder, &body, SYNTAX_NEW, &line, &err) < 0) {
            ad_abandon(builder);
            err_prefix(&err, "ad %zu: line %zu", number, line);
            note_refusal(delivery, &err);
            delivery->is_complete = false;
            return;
        }
        count = apply(delivery, builder, &err);
        if (count < 0)
            note_refusal(delivery, &err);
        else
            delivery->applied += (size_t)count;
    }
}

static void drop_unlisted(struct delivery *delivery)
{
    size_t count;
    const slot_id *slots = collector_slots_of(delivery->collector, delivery->peer->name, &count);
    strvec unlisted = { 0 };

    for (size_t i = 0; i < count; i++) {
        const struct stored_ad *slot = collector_slot(delivery->collector, slots[i]);
        const char *name = ad_string(slot->ad, ATTR_NAME);

        if (slot->origin != ORIGIN_HTCONDOR && name != NULL && is_own_name(delivery->peer, name) &&
            !map_has(&delivery->names, name))
            vec_push(&unlisted, xstrdup(name));
    }
    vec_foreach (name, &unlisted)
        collection_withdraw(delivery->collection, ADTYPE_SLOT, *name);
    strvec_free(&unlisted);
}

static void answer(const struct delivery *delivery, struct call *call)
{
    struct server *server = collection_server(delivery->collection);
    struct allot_err why = delivery->first_refusal;
    struct ad_builder *fields;

    server_counters(server)->ads_updated += delivery->applied;
    server_counters(server)->ads_refused += delivery->refused;
    if (delivery->refused == 0) {
        fields = ad_begin(server_store(server));
        ad_set_int(fields, ATTR_COUNT, (int64_t)delivery->applied);
        call_reply(call, (struct payload){ .fields = fields });
        return;
    }
    if (delivery->refused > 1)
        err_set(&why, "%s (and %zu more)", delivery->first_refusal.text, delivery->refused - 1);
    log_refusal("refused an ad from %s: %s", delivery->peer->principal, why.text);
    if (delivery->was_denied)
        call_deny(call, "%s", why.text);
    else
        call_fail(call, "%s", why.text);
}

static void deliver(struct collection *collection, struct call *call, ad_action *apply)
{
    const struct peer *peer = call_peer(call);
    struct delivery delivery = {
        .collection = collection,
        .collector = collection_collector(collection),
        .peer = peer,
        .sender = collection_sender(peer->principal,
                                    peer->role == ROLE_NODE ? ORIGIN_ALLOT : ORIGIN_FILE),
        .is_complete = apply == update && peer->role == ROLE_NODE &&
                       ad_bool(call_fields(call), ATTR_COMPLETE, false),
        .names.ignore_case = true,
    };

    delivery.sender.allows = allows;
    delivery.sender.context = &delivery;
    apply_all(&delivery, call_body(call), apply);
    if (delivery.is_complete)
        drop_unlisted(&delivery);
    map_free(&delivery.names, NULL);
    answer(&delivery, call);
}

void collection_handle_update(void *collection, struct call *call)
{
    deliver(collection, call, update);
}

void collection_handle_merge(void *collection, struct call *call)
{
    deliver(collection, call, merge);
}

void collection_handle_invalidate(void *collection, struct call *call)
{
    deliver(collection, call, invalidate);
}
