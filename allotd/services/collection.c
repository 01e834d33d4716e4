#include "allotd/services/collection.h"

#include <event2/event.h>

#include "allotd/services/collection_calls.h"
#include "base/clock.h"
#include "base/log.h"
#include "pool/ad_type_names.h"
#include "pool/attr_names.h"
#include "proto/verbs.h"

#define OWN_IDENTITY "allotd@manager"

enum {
    EXPIRY_CHECK_S = 1
};

struct subscription {
    collector_listener *listener;
    void *context;
};

struct collection {
    struct server *server;
    struct collector *collector;
    VEC(struct subscription) subscriptions;
    struct event *expiry_check;
    bool is_incomplete;
    bool is_stopping;
};

struct server *collection_server(const struct collection *collection)
{
    return collection->server;
}

struct collector *collection_collector(const struct collection *collection)
{
    return collection->collector;
}

struct ad_sender collection_sender(const char *identity, enum ad_origin origin)
{
    return (struct ad_sender){
        .origin = origin,
        .identity = identity,
        .method = "TLS",
        .may_replace_any = true,
        .now = clock_epoch(),
        .steady_now = clock_steady(),
    };
}

void collection_listen(struct collection *collection, collector_listener *listener, void *context)
{
    vec_push(&collection->subscriptions, (struct subscription){ listener, context });
}

void collection_unlisten(struct collection *collection, void *context)
{
    size_t kept = 0;

    vec_foreach (subscription, &collection->subscriptions) {
        if (subscription->context != context)
            collection->subscriptions.items[kept++] = *subscription;
    }
    collection->subscriptions.count = kept;
}

void collection_set_incomplete(struct collection *collection, bool is_incomplete)
{
    collection->is_incomplete = is_incomplete;
}

const char *collection_refusal(const struct collection *collection, const char *type)
{
    const struct server *server = collection->server;

    if (!server_is_paired(server))
        return NULL;
    if (type != NULL && list_has_word(ADTYPE_ACCOUNTING " " ADTYPE_HELD_ROOM, type))
        return server_service(server, &accountant_service) == NULL ? server_standby_reason(server)
                                                                   : NULL;
    if (!collection->is_incomplete ||
        (type != NULL &&
         list_has_word(ADTYPE_NEGOTIATOR " " ADTYPE_HAD " " ADTYPE_ETCD_MEMBER, type)))
        return NULL;
    return "this manager has just started, and lacks some of the pool's ads";
}

void collection_publish(struct collection *collection, struct ad_builder *ad)
{
    struct ad_sender sender = collection_sender(OWN_IDENTITY, ORIGIN_SELF);
    struct allot_err err;

    if (collector_update(collection->collector, ad, NULL, &sender, &err) < 0)
        log_refusal("cannot store one of allotd's own ads: %s", err.text);
}

void collection_withdraw(struct collection *collection, const char *type, const char *name)
{
    struct ad_builder *builder = ad_begin(server_store(collection->server));
    struct ad_sender sender = collection_sender(OWN_IDENTITY, ORIGIN_SELF);
    const struct ad *which;

    ad_set_string(builder, ATTR_NAME, name);
    ad_set_string(builder, ATTR_NEGOTIATOR_NAME, server_name(collection->server));
    which = ad_finish(builder);
    collector_invalidate(collection->collector, type, which, &sender, NULL);
    ad_release(which);
}

static void on_change(void *context, const struct ad_change *change)
{
    struct collection *collection = context;

    if (collection->is_stopping)
        return;
    vec_foreach (subscription, &collection->subscriptions)
        subscription->listener(subscription->context, change);
}

static void mark_disconnected(struct collection *collection, const struct stored_ad *slot)
{
    struct ad_builder *builder = ad_begin_copy(slot->ad);
    char *owner = xstrdup(slot->owner);
    struct ad_sender sender = collection_sender(owner, ORIGIN_SELF);
    const struct ad *changes;

    ad_set_bool(builder, ATTR_REQUIREMENTS, false);
    ad_set_bool(builder, ATTR_DISCONNECTED, true);
    ad_set_int(builder, ATTR_DISCONNECTED_SINCE,
               ad_int(slot->ad, ATTR_DISCONNECTED_SINCE, sender.now));
    changes = ad_finish(builder);
    collector_merge(collection->collector, changes, &sender, NULL);
    ad_release(changes);
    free(owner);
}

/* Its claimed slots must still count against quotas, but no job can be sent to the others. */
static void node_disconnected(void *self, const char *node)
{
    struct collection *collection = self;
    size_t count;
    const slot_id *slots = collector_slots_of(collection->collector, node, &count);

    /* A merge keeps the slot's Machine, so the list stands still. */
    for (size_t i = 0; !collection->is_stopping && i < count; i++) {
        const struct stored_ad *stored = collector_slot(collection->collector, slots[i]);

        if (stored->origin != ORIGIN_HTCONDOR)
            mark_disconnected(collection, stored);
    }
}

static void on_expiry_check(evutil_socket_t fd, short what, void *context)
{
    struct collection *collection = context;
    size_t count = collector_expire(collection->collector, clock_steady(), clock_epoch());

    (void)fd;
    (void)what;
    if (count > 0)
        log_info("%zu ad%s expired", count, count == 1 ? "" : "s");
}

static void configure(void *self, void *prepared)
{
    struct collection *collection = self;
    const struct config *config = server_config(collection->server);
    struct ad_store *store = server_store(collection->server);
    int64_t absent_s = config_int(config, KNOB_ABSENT_EXPIRE_ADS_AFTER);
    struct collector_settings settings = {
        .lifetime_s = config_int(config, KNOB_CLASSAD_LIFETIME),
        .ads_max = (size_t)config_int(config, KNOB_COLLECTOR_MAX_ADS),
        .requirements = config_expr(config, KNOB_COLLECTOR_REQUIREMENTS, store),
        .absent_requirements = config_expr(config, KNOB_ABSENT_REQUIREMENTS, store),
        .absent_lifetime_s = absent_s > 0 ? absent_s : INT32_MAX,
        .expires_invalidated = config_bool(config, KNOB_EXPIRE_INVALIDATED_ADS),
    };

    (void)prepared;
    if (collection->collector == NULL)
        collection->collector = collector_create(store, &settings);
    else
        collector_configure(collection->collector, &settings);
    expr_release(settings.requirements);
    expr_release(settings.absent_requirements);
}

static void *start(struct server *server, struct allot_err *err)
{
    struct collection *collection = xcalloc(1, sizeof(*collection));

    (void)err;
    collection->server = server;
    configure(collection, NULL);
    collector_listen(collection->collector, on_change, collection);
    collection->expiry_check =
        must_alloc(event_new(server_events(server), -1, EV_PERSIST, on_expiry_check, collection));
    evtimer_add(collection->expiry_check, &(struct timeval){ .tv_sec = EXPIRY_CHECK_S });
    return collection;
}

static void quiesce(void *self)
{
    ((struct collection *)self)->is_stopping = true;
}

static void stop(void *self)
{
    struct collection *collection = self;

    event_free(collection->expiry_check);
    collector_destroy(collection->collector);
    vec_free(&collection->subscriptions);
    free(collection);
}

static const struct verb verbs[] = {
    { .name = VERB_UPDATE, .needs = PERMIT_ADVERTISE_STARTD, .handle = collection_handle_update },
    { .name = VERB_MERGE, .needs = PERMIT_ADVERTISE_STARTD, .handle = collection_handle_merge },
    { .name = VERB_INVALIDATE,
      .needs = PERMIT_ADVERTISE_STARTD,
      .handle = collection_handle_invalidate },
    { .name = VERB_QUERY, .needs = PERMIT_READ, .handle = collection_handle_query },
    { 0 },
};

const struct service collector_service = {
    .name = "collector",
    .verbs = verbs,
    .start = start,
    .quiesce = quiesce,
    .stop = stop,
    .commit = configure,
    .node_disconnected = node_disconnected,
};
