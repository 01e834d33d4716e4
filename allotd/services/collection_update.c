/* collection_update.c - the requests that change ads, and whose ads they may change. */
#include <string.h>
#include <strings.h>

#include "allotd/services/collection_calls.h"
#include "base/map.h"
#include "collector/ad_types.h"
#include "pool/ad_type_names.h"
#include "pool/attr_names.h"

/* The ads of one request. One that is refused does not keep the others out. */
struct update_request {
    struct collection *collection;
    struct collector *collector;
    const struct peer *peer;
    struct ad_sender sender;
    bool is_complete;
    struct map names;              /* of the ads so far, if it is complete */
    const struct ad *last_changes; /* of a merge: the next are probably like them */
    size_t applied;
    size_t refused;
    bool was_denied; /* that was the cause of the first refusal */
    struct allot_err first_refusal;
};

/* Ends the builder. Returns how many ads it changed, or -1. */
typedef int ad_action(struct update_request *request, struct ad_builder *builder,
                      struct allot_err *err);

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

static int deny(struct update_request *request)
{
    request->was_denied |= request->refused == 0;
    return -1;
}

static int check_key(struct update_request *request, const struct ad *ad, struct allot_err *err)
{
    const struct peer *peer = request->peer;
    const char *type = ad_string(ad, ATTR_MY_TYPE);
    const char *name = peer->role == ROLE_NODE ? ad_string(ad, ATTR_NAME) : name_of_ad(ad);

    if (type == NULL || name == NULL)
        return err_set(err, "an ad has no MyType or no Name");
    if (!may_send(peer, type_permission(type))) {
        err_set(err, "the %s ad %s needs %s, which %s lacks", type, name,
                permission_name(type_permission(type)), peer->principal);
        return deny(request);
    }
    if (peer->role == ROLE_NODE && !is_own_name(peer, name)) {
        err_set(err, "%s is no slot of the node %s", name, peer->name);
        return deny(request);
    }
    return 0;
}

static int allows(void *context, const struct ad *ad, struct allot_err *err)
{
    struct update_request *request = context;
    const char *machine;

    if (check_key(request, ad, err) < 0)
        return -1;
    if (request->peer->role != ROLE_NODE)
        return 0;
    machine = ad_string(ad, ATTR_MACHINE);
    if (machine == NULL || strcasecmp(machine, request->peer->name) != 0) {
        err_set(err, "the Machine of %s must be \"%s\"", ad_string(ad, ATTR_NAME),
                request->peer->name);
        return deny(request);
    }
    if (request->is_complete)
        map_entry(&request->names, ad_string(ad, ATTR_NAME));
    return 0;
}

static int update(struct update_request *request, struct ad_builder *builder, struct allot_err *err)
{
    return collector_update(request->collector, builder, NULL, &request->sender, err) < 0 ? -1 : 1;
}

static int merge(struct update_request *request, struct ad_builder *builder, struct allot_err *err)
{
    const struct ad *changes = ad_finish(builder);
    int rc = check_key(request, changes, err);

    if (rc == 0)
        rc = collector_merge(request->collector, changes, &request->sender, err);
    ad_release(request->last_changes);
    request->last_changes = changes;
    return rc < 0 ? -1 : 1;
}

static int invalidate(struct update_request *request, struct ad_builder *builder,
                      struct allot_err *err)
{
    const struct ad *which = ad_finish(builder);
    int rc = check_key(request, which, err);

    if (rc == 0)
        rc = collector_invalidate(request->collector, ad_string(which, ATTR_MY_TYPE), which,
                                  &request->sender, err);
    ad_release(which);
    return rc;
}

static void note_refusal(struct update_request *request, const struct allot_err *cause)
{
    if (request->refused++ == 0)
        request->first_refusal = *cause;
}

static void apply_all(struct update_request *request, struct span body, ad_action *apply)
{
    struct allot_err err;

    for (size_t number = 1; body.len > 0; number++) {
        struct ad_builder *builder =
            request->last_changes != NULL
                ? ad_begin_like(ad_store_of(request->last_changes), request->last_changes)
                : collector_begin(request->collector);
        size_t line = 0;
        int count;

        if (ad_set_lines(builder, &body, SYNTAX_NEW, &line, &err) < 0) {
            ad_abandon(builder);
            err_prefix(&err, "ad %zu: line %zu", number, line);
            note_refusal(request, &err);
            request->is_complete = false;
            return;
        }
        count = apply(request, builder, &err);
        if (count < 0)
            note_refusal(request, &err);
        else
            request->applied += (size_t)count;
    }
}

static void drop_unlisted(struct update_request *request)
{
    size_t count;
    const slot_id *slots = collector_slots_of(request->collector, request->peer->name, &count);
    strvec unlisted = { 0 };

    for (size_t i = 0; i < count; i++) {
        const struct stored_ad *slot = collector_slot(request->collector, slots[i]);
        const char *name = ad_string(slot->ad, ATTR_NAME);

        if (slot->origin != ORIGIN_HTCONDOR && name != NULL && is_own_name(request->peer, name) &&
            !map_has(&request->names, name))
            vec_push(&unlisted, xstrdup(name));
    }
    vec_foreach (name, &unlisted)
        collection_withdraw(request->collection, ADTYPE_SLOT, *name);
    strvec_free(&unlisted);
}

static void answer(const struct update_request *request, struct call *call)
{
    struct server *server = collection_server(request->collection);
    struct allot_err why = request->first_refusal;
    struct ad_builder *fields;

    server_counters(server)->ads_updated += request->applied;
    server_counters(server)->ads_refused += request->refused;
    if (request->refused == 0) {
        fields = ad_begin(server_store(server));
        ad_set_int(fields, ATTR_COUNT, (int64_t)request->applied);
        call_reply(call, (struct payload){ .fields = fields });
        return;
    }
    if (request->refused > 1)
        err_set(&why, "%s (and %zu more)", request->first_refusal.text, request->refused - 1);
    log_refusal("refused an ad from %s: %s", request->peer->principal, why.text);
    if (request->was_denied)
        call_deny(call, "%s", why.text);
    else
        call_fail(call, "%s", why.text);
}

static void handle_ads(struct collection *collection, struct call *call, ad_action *apply)
{
    const struct peer *peer = call_peer(call);
    struct update_request request = {
        .collection = collection,
        .collector = collection_collector(collection),
        .peer = peer,
        .sender = collection_sender(peer->principal,
                                    peer->role == ROLE_NODE ? ORIGIN_ALLOT : ORIGIN_FILE),
        .is_complete = apply == update && peer->role == ROLE_NODE &&
                       ad_bool(call_fields(call), ATTR_COMPLETE, false),
        .names.ignore_case = true,
    };

    request.sender.allows = allows;
    request.sender.context = &request;
    apply_all(&request, call_body(call), apply);
    if (request.is_complete)
        drop_unlisted(&request);
    map_free(&request.names, NULL);
    ad_release(request.last_changes);
    answer(&request, call);
}

void collection_handle_update(void *collection, struct call *call)
{
    handle_ads(collection, call, update);
}

void collection_handle_merge(void *collection, struct call *call)
{
    handle_ads(collection, call, merge);
}

void collection_handle_invalidate(void *collection, struct call *call)
{
    handle_ads(collection, call, invalidate);
}
