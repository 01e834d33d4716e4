/* drain_service.c - passes drains on to nodes: an administrator's, and those that cycles order. */
#include "base/log.h"
#include "daemon/collection.h"
#include "daemon/negotiation.h"
#include "proto/drain_verbs.h"

/* A request on its way to a node. */
struct relay {
    struct call *call; /* NULL for a cycle's */
    char *machine;
};

/* One ad of the machine that `name` names, itself or by one of its slots. Borrowed, or NULL. */
static const struct ad *find_machine(const struct server *server, const char *name)
{
    const struct collection *collection = server_service(server, &collector_service);
    const slot_id *slots;
    size_t count;

    for (;;) {
        slots = collection_slots_of(collection, name, &count);
        if (count > 0)
            return collector_slot(collection_collector(collection), slots[0])->ad;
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

static void on_answer(void *context, const struct message *answer)
{
    struct relay *relay = context;

    if (answer->kind == MESSAGE_PART)
        return;
    if (relay->call == NULL) {
        if (answer->kind == MESSAGE_FAILURE)
            log_info("%s refused a defrag order: %.*s", relay->machine, SPAN_ARGS(answer->body));
    } else if (answer->kind == MESSAGE_FAILURE) {
        call_fail(relay->call, "%s: %.*s", relay->machine, SPAN_ARGS(answer->body));
    } else {
        log_request(relay->call, relay->machine);
        call_reply(relay->call, NO_PAYLOAD);
    }
    free(relay->machine);
    free(relay);
}

static void pass_on(struct link *link, const char *verb, struct ad_builder *fields,
                    struct call *call)
{
    struct relay *relay = xmalloc(sizeof(*relay));

    *relay = (struct relay){ call, xstrdup(link_peer(link)->name) };
    link_request(link, verb, (struct payload){ .fields = fields }, on_answer, relay);
}

/* NULL unless the slot is an Allot node's, and that is connected. */
static struct link *link_to(const struct server *server, const struct ad *slot)
{
    return slot != NULL && ad_has(slot, "AllotVersion")
               ? server_node(server, ad_string(slot, "Machine"))
               : NULL;
}

static void handle_request(void *self, struct call *call)
{
    const char *name = ad_string(call_fields(call), "Machine");
    const struct ad *slot = name != NULL ? find_machine(self, name) : NULL;
    struct link *link = link_to(self, slot);

    if (slot == NULL)
        call_fail(call, "the pool has no machine named \"%s\"", name != NULL ? name : "");
    else if (link == NULL)
        call_fail(call, "%s is not connected to allotd", name);
    else
        pass_on(link, call_verb(call), ad_begin_copy(call_fields(call)), call);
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
        struct link *link = link_to(self, find_machine(self, order->slot_name));

        if (link != NULL)
            pass_on(link, order->cancel ? VERB_DRAIN_CANCEL : VERB_DRAIN, order_fields(self, order),
                    NULL);
    }
}

/* The service has no state but the server. */
static void *start(struct server *server, struct allot_err *err)
{
    static const struct party party = { .decided = on_decided };

    (void)err;
    negotiation_join(server_service(server, &negotiation_service), &party, server);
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
