/* drain_service.c - passes drains on to nodes: an administrator's, and those that cycles order. */
#include "allotd/htcondor/startd/drain_jobs.h"
#include "allotd/services/collection.h"
#include "allotd/services/negotiation.h"
#include "base/log.h"
#include "proto/drain_verbs.h"

/* A request on its way to a node. */
struct relay {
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
    const char *reason = ad_string(call_fields(call), "Reason");

    if (strcmp(call_verb(call), VERB_DRAIN_CANCEL) == 0)
        log_change(call, "cancelled the drain of %s", machine);
    else
        log_change(call, "drained %s%s%s", machine, reason != NULL ? ": " : "",
                   reason != NULL ? reason : "");
}

/* `failure` is NULL if the machine did as it was asked. */
static void conclude(void *context, const char *failure)
{
    struct relay *relay = context;

    if (relay->call == NULL) {
        if (failure != NULL)
            log_info("%s refused a defrag order: %s", relay->machine, failure);
    } else if (failure != NULL) {
        call_fail(relay->call, "%s: %s", relay->machine, failure);
    } else {
        log_request(relay->call, relay->machine);
        call_reply(relay->call, NO_PAYLOAD);
    }
    free(relay->machine);
    free(relay);
}

static void on_answer(void *context, const struct message *answer)
{
    char *failure = answer->kind == MESSAGE_FAILURE ? span_dup(answer->body) : NULL;

    if (answer->kind != MESSAGE_PART)
        conclude(context, failure);
    free(failure);
}

/* Ends `fields`. False if the slot is an Allot node's, and that is not connected. */
static bool pass_on(const struct server *server, const struct stored_ad *slot, const char *verb,
                    struct ad_builder *fields, struct call *call)
{
    const char *machine = ad_string(slot->ad, "Machine");
    struct link *link = server_node(server, machine);
    bool is_node = ad_is_allots(slot->ad, slot->origin);
    struct relay *relay;

    if (is_node && link == NULL) {
        ad_abandon(fields);
        return false;
    }
    relay = xmalloc(sizeof(*relay));
    *relay = (struct relay){ call, xstrdup(machine) };
    if (is_node) {
        link_request(link, verb, (struct payload){ .fields = fields }, on_answer, relay);
    } else {
        const struct ad *ad = ad_finish(fields);

        startd_drain(server_service(server, &cedar_service), slot->ad, verb, ad, conclude, relay);
        ad_release(ad);
    }
    return true;
}

static void handle_request(void *self, struct call *call)
{
    const char *name = ad_string(call_fields(call), "Machine");
    const struct stored_ad *slot = name != NULL ? find_machine(self, name) : NULL;

    if (slot == NULL)
        call_fail(call, "the pool has no machine named \"%s\"", name != NULL ? name : "");
    else if (!pass_on(self, slot, call_verb(call), ad_begin_copy(call_fields(call)), call))
        call_fail(call, "%s is not connected to allotd", name);
}

/* The cycle saw older ads, so the node checks that no administrator's drain has come between. */
static struct ad_builder *order_fields(const struct server *server, const struct drain_order *order)
{
    struct ad_builder *fields = ad_begin(server_store(server));

    if (order->cancel) {
        ad_set_string(fields, "Check", "DrainReason =?= \"" DEFRAG_DRAIN_REASON "\"");
        return fields;
    }
    ad_set_string(fields, "Check", "Draining =!= true");
    ad_set_string(fields, "Reason", DEFRAG_DRAIN_REASON);
    ad_set_string(fields, "OnCompletion", ON_COMPLETION_RESUME);
    ad_set_int(fields, "HowFast", order->speed);
    if (order->start != NULL)
        ad_set_string(fields, "Start", order->start);
    return fields;
}

static void on_decided(void *self, const struct decision *decision)
{
    vec_foreach (order, &decision->drains) {
        const struct stored_ad *slot = find_machine(self, order->slot_name);

        if (slot != NULL)
            pass_on(self, slot, order->cancel ? VERB_DRAIN_CANCEL : VERB_DRAIN,
                    order_fields(self, order), NULL);
    }
}

/* The service has no state but the server. */
static void *start(struct server *server, struct allot_err *err)
{
    (void)err;
    manager_listen(server_manager(server), on_decided, server);
    return server;
}

static void stop(void *self)
{
    (void)self; /* the links have closed, which ended every relay */
}

static const struct verb verbs[] = {
    { VERB_DRAIN, PERMIT_ADMINISTRATOR, handle_request, false },
    { VERB_DRAIN_CANCEL, PERMIT_ADMINISTRATOR, handle_request, false },
    { 0 },
};

const struct service drain_service = {
    .name = "drain", .verbs = verbs, .start = start, .stop = stop
};
