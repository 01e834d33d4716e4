#include "allotd/services/collection.h"

#include <event2/event.h>
#include <strings.h>

#include "allotd/services/collection_calls.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/map.h"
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

typedef VEC(slot_id) slotvec;

struct collection {
    struct server *server;
    struct collector *collector;
    struct map machines;   /* a Machine to its slotvec, which is never empty */
    VEC(size_t) positions; /* by slot: its index in that vector */
    VEC(struct subscription) subscriptions;
    struct event *expiry_check;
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

struct ad_sender collection_sender(const char *identity)
{
    return (struct ad_sender){
        .origin = ORIGIN_ALLOT,
        .identity = identity,
        .method = "TLS",
        .may_replace_any = true,
        .now = clock_epoch(),
        .steady_now = clock_steady(),
    };
}

static struct ad_sender own_sender(void)
{
    struct ad_sender sender = collection_sender(OWN_IDENTITY);

    sender.origin = ORIGIN_SELF;
    return sender;
}

void collection_listen(struct collection *collection, collector_listener *listener, void *context)
{
    vec_push(&collection->subscriptions, (struct subscription){ listener, context });
}

const slot_id *collection_slots_of(const struct collection *collection, const char *machine,
                                   size_t *count)
{
    const slotvec *slots = map_get(&collection->machines, machine);

    *count = slots != NULL ? slots->count : 0;
    return slots != NULL ? slots->items : NULL;
}

void collection_publish(struct collection *collection, struct ad_builder *ad)
{
    struct ad_sender sender = own_sender();
    struct allot_err err;

    if (collector_update(collection->collector, ad, NULL, &sender, &err) < 0)
        log_refusal("cannot store one of allotd's own ads: %s", err.text);
}

void collection_withdraw(struct collection *collection, const char *type, const char *name)
{
    const struct stored_ad *stored = collector_find(collection->collector, type, name);
    struct ad_sender sender = own_sender();
    const struct ad *which = stored != NULL ? ad_keep(stored->ad) : NULL;

    if (which != NULL && strcmp(ad_text(which, ATTR_NAME), name) == 0)
        collector_invalidate(collection->collector, type, which, &sender, NULL);
    ad_release(which);
}

static void free_slots(void *slots)
{
    vec_free((slotvec *)slots);
    free(slots);
}

static void join_machine(struct collection *collection, const char *machine, slot_id slot)
{
    struct map_entry *entry = map_entry(&collection->machines, machine);
    slotvec *slots;

    if (entry->value == NULL)
        entry->value = xcalloc(1, sizeof(*slots));
    slots = entry->value;
    vec_reserve(&collection->positions, (size_t)slot + 1);
    collection->positions.items[slot] = slots->count;
    vec_push(slots, slot);
}

static void leave_machine(struct collection *collection, const char *machine, slot_id slot)
{
    slotvec *slots = map_get(&collection->machines, machine);
    size_t position = collection->positions.items[slot];
    slot_id moved = vec_pop(slots);

    slots->items[position] = moved;
    collection->positions.items[moved] = position;
    if (slots->count == 0)
        free_slots(map_remove(&collection->machines, machine));
}

static void index_slot(struct collection *collection, const struct ad_change *change)
{
    const char *before = change->before != NULL ? ad_string(change->before, ATTR_MACHINE) : NULL;
    const char *after = change->after != NULL ? ad_string(change->after, ATTR_MACHINE) : NULL;

    if (before != NULL && after != NULL && strcasecmp(before, after) == 0)
        return;
    if (before != NULL)
        leave_machine(collection, before, change->slot);
    if (after != NULL)
        join_machine(collection, after, change->slot);
}

static void on_change(void *context, const struct ad_change *change)
{
    struct collection *collection = context;

    if (change->slot != NO_SLOT)
        index_slot(collection, change);
    if (collection->is_stopping)
        return;
    vec_foreach (subscription, &collection->subscriptions)
        subscription->listener(subscription->context, change);
}

/* Its claimed slots must still count against quotas, but no job can be sent to the others. */
static void node_disconnected(void *self, const char *node)
{
    struct collection *collection = self;
    size_t count;
    const slot_id *slots = collection_slots_of(collection, node, &count);

    /* A merge keeps the slot's Machine, so the list stands still. */
    for (size_t i = 0; !collection->is_stopping && i < count; i++) {
        const struct stored_ad *stored = collector_slot(collection->collector, slots[i]);
        struct ad_builder *builder = ad_begin_copy(stored->ad);
        char *owner = xstrdup(stored->owner);
        struct ad_sender sender = collection_sender(owner);
        const struct ad *changes;

        ad_set_bool(builder, ATTR_REQUIREMENTS, false);
        ad_set_bool(builder, ATTR_DISCONNECTED, true);
        changes = ad_finish(builder);
        collector_merge(collection->collector, changes, &sender, NULL);
        ad_release(changes);
        free(owner);
    }
}

static void on_expiry_check(evutil_socket_t fd, short what, void *context)
{
    struct collection *collection = context;
    size_t count = collector_expire(collection->collector, clock_steady());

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
    struct collector_settings settings = {
        .lifetime_s = config_int(config, KNOB_CLASSAD_LIFETIME),
        .ads_max = (size_t)config_int(config, KNOB_COLLECTOR_MAX_ADS),
        .requirements = config_expr(config, KNOB_COLLECTOR_REQUIREMENTS, store),
    };

    (void)prepared;
    if (collection->collector == NULL)
        collection->collector = collector_create(store, &settings);
    else
        collector_configure(collection->collector, &settings);
    expr_release(settings.requirements);
}

static void *start(struct server *server, struct allot_err *err)
{
    struct collection *collection = xcalloc(1, sizeof(*collection));

    (void)err;
    collection->server = server;
    collection->machines.ignore_case = true;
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
    map_free(&collection->machines, free_slots);
    vec_free(&collection->positions);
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
