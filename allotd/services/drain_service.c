/* drain_service.c - passes drains on to nodes: an administrator's, and those that cycles order. */
#include "allotd/services/drain_service.h"

#include "allotd/services/collection.h"
#include "allotd/services/negotiation.h"
#include "base/log.h"
#include "pool/attr_names.h"
#include "proto/drain_verbs.h"

struct drain_relay {
    struct server *server;
    startd_drainer *drain_startd;
    void *startds;
};

/* A request on its way to a node. */
struct passed_drain {
    struct call *call; /* NULL for a cycle's */
    char *machine;
};

/* One ad of the machine that `name` names, itself or by one of its slots. Borrowed, or NULL. */
static const struct stored_ad *find_machine(const struct server *server, const char *name)
{
    const struct collection *collection = server_service(server, &collector_service);
    const slot_id *slots;
    size_t count;

    for (;;) {
        slots = collector_slots_of(collection_collector(collection), name, &count);
        if (count > 0)
            return collector_slot(collection_collector(collection), slots[0]);
        name = strchr(name, '@');
        if (name++ == NULL)
            return NULL;
    }
}

static void log_request(const struct call *call, const char *machine)
{
    const char *reason = ad_string(call_fields(call), ATTR_REASON);

    if (strcmp(call_verb(call), VERB_DRAIN_CANCEL) == 0)
        log_change(call, "cancelled the drain of %s", machine);
    else
        log_change(call, "drained %s%s%s", machine, reason != NULL ? ": " : "",
                   reason != NULL ? reason : "");
}

/* `failure` is NULL if the machine did as it was asked. */
static void conclude(void *context, const char *failure)
{
    struct passed_drain *passed = context;

    if (passed->call == NULL) {
        if (failure != NULL)
            log_info("%s refused a defrag order: %s", passed->machine, failure);
    } else if (failure != NULL) {
        call_fail(passed->call, "%s: %s", passed->machine, failure);
    } else {
        log_request(passed->call, passed->machine);
        call_reply(passed->call, NO_PAYLOAD);
    }
    free(passed->machine);
    free(passed);
}

static void on_answer(void *context, const struct message *answer)
{
    char *failure = answer->kind == MESSAGE_FAILURE ? span_dup(answer->body) : NULL;

    if (answer->kind != MESSAGE_PART)
        conclude(context, failure);
    free(failure);
}

/* Ends `fields`. False if the slot is an Allot node's, and that is not connected. */
static bool pass_on(const struct drain_relay *relay, const struct stored_ad *slot, const char *verb,
                    struct ad_builder *fields, struct call *call)
{
    const char *machine = ad_string(slot->ad, ATTR_MACHINE);
    struct link *link = server_node(relay->server, machine);
    bool is_node = ad_is_allots(slot->ad, slot->origin);
    struct passed_drain *passed;

    if (is_node && link == NULL) {
        ad_abandon(fields);
        return false;
    }
    passed = xmalloc(sizeof(*passed));
    *passed = (struct passed_drain){ call, xstrdup(machine) };
    if (is_node) {
        link_request(link, verb, (struct payload){ .fields = fields }, on_answer, passed);
    } else {
        const struct ad *ad = ad_finish(fields);

        relay->drain_startd(relay->startds, slot->ad, verb, ad, conclude, passed);
        ad_release(ad);
    }
    return true;
}

static void handle_request(void *self, struct call *call)
{
    const struct drain_relay *relay = self;
    const char *name = ad_string(call_fields(call), ATTR_MACHINE);
    const struct stored_ad *slot = name != NULL ? find_machine(relay->server, name) : NULL;

    if (server_redirects(relay->server, call))
        return;
    if (slot == NULL)
        call_fail(call, "the pool has no machine named \"%s\"", name != NULL ? name : "");
    else if (!pass_on(relay, slot, call_verb(call), ad_begin_copy(call_fields(call)), call))
        call_fail(call, "%s is not connected to allotd", name);
}

/* The cycle saw older ads, so the node checks that no administrator's drain has come between. */
static struct ad_builder *order_fields(const struct server *server, const struct drain_order *order)
{
    struct ad_builder *fields = ad_begin(server_store(server));

    if (order->cancel) {
        ad_set_string(fields, ATTR_CHECK, "DrainReason =?= \"" DEFRAG_DRAIN_REASON "\"");
        return fields;
    }
    ad_set_string(fields, ATTR_CHECK, "Draining =!= true");
    ad_set_string(fields, ATTR_REASON, DEFRAG_DRAIN_REASON);
    ad_set_string(fields, ATTR_ON_COMPLETION, ON_COMPLETION_RESUME);
    ad_set_int(fields, ATTR_HOW_FAST, order->speed);
    if (order->start != NULL)
        ad_set_string(fields, ATTR_START, order->start);
    return fields;
}

static void on_decided(void *self, const struct decision *decision)
{
    const struct drain_relay *relay = self;

    vec_foreach (order, &decision->drains) {
        const struct stored_ad *slot = find_machine(relay->server, order->slot_name);

        if (slot != NULL)
            pass_on(relay, slot, order->cancel ? VERB_DRAIN_CANCEL : VERB_DRAIN,
                    order_fields(relay->server, order), NULL);
    }
}

void drain_relay_set_startds(struct drain_relay *relay, startd_drainer *drain, void *self)
{
    relay->drain_startd = drain;
    relay->startds = self;
}

static void *start(struct server *server, struct allot_err *err)
{
    struct drain_relay *relay = xmemdup(&(struct drain_relay){ .server = server }, sizeof(*relay));

    (void)err;
    manager_listen(server_manager(server), on_decided, relay);
    return relay;
}

static const struct verb verbs[] = {
    { VERB_DRAIN, PERMIT_ADMINISTRATOR, handle_request, false },
    { VERB_DRAIN_CANCEL, PERMIT_ADMINISTRATOR, handle_request, false },
    { 0 },
};

const struct service drain_service = {
    .name = "drain", .verbs = verbs, .start = start, .stop = free
};
