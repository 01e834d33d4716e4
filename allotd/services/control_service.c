/* control_service.c - requests about allotd itself: its configuration and its verbs. */
#include "allotd/server/services.h"
#include "base/log.h"
#include "pool/attr_names.h"
#include "proto/verbs.h"

static void handle_reconfig(void *server, struct call *call)
{
    struct allot_err err;

    if (server_reload(server, &err) < 0) {
        log_error("reconfig by %s: keeping the old configuration: %s", call_peer(call)->principal,
                  err.text);
        call_fail(call, "%s; the old configuration stays", err.text);
        return;
    }
    log_change(call, "reconfigured");
    call_reply(call, NO_PAYLOAD);
}

static struct ad_builder *describe_knob(const struct server *server, const char *name)
{
    struct ad_builder *knob = ad_begin(server_store(server));
    const char *value = config_string(server_config(server), name);
    const char *origin;

    ad_set_string(knob, ATTR_NAME, name);
    if (value != NULL)
        ad_set_string(knob, ATTR_VALUE, value);
    origin = config_origin(server_config(server), name);
    if (origin != NULL)
        ad_set_string(knob, ATTR_ORIGIN, origin);
    return knob;
}

static void add_to_body(struct buf *body, struct ad_builder *builder)
{
    const struct ad *ad = ad_finish(builder);

    body_add_ad(body, ad, NULL);
    ad_release(ad);
}

static void handle_config(void *server, struct call *call)
{
    const char *name = ad_string(call_fields(call), ATTR_NAME);
    struct buf body = { 0 };
    strvec names;

    if (name != NULL) {
        call_reply(call, (struct payload){ .fields = describe_knob(server, name) });
        return;
    }
    names = config_names(server_config(server));
    vec_foreach (each, &names)
        add_to_body(&body, describe_knob(server, *each));
    call_reply(call, (struct payload){ .body = body_of(&body) });
    strvec_free(&names);
    buf_free(&body);
}

static void handle_verbs(void *server, struct call *call)
{
    struct buf body = { 0 };

    map_foreach (entry, &server_services(server)->verbs) {
        const struct verb *verb = ((const struct served_verb *)entry->value)->verb;
        struct ad_builder *row = ad_begin(server_store(server));

        ad_set_string(row, ATTR_NAME, verb->name);
        ad_set_string(row, ATTR_NEEDS, permission_name(verb->needs));
        ad_set_bool(row, ATTR_NODES_ONLY, verb->nodes_only);
        add_to_body(&body, row);
    }
    call_reply(call, (struct payload){ .body = body_of(&body) });
    buf_free(&body);
}

static void *start(struct server *server, struct allot_err *err)
{
    (void)err;
    return server;
}

static void stop(void *server)
{
    (void)server;
}

static const struct verb verbs[] = {
    { .name = VERB_RECONFIG, .needs = PERMIT_ADMINISTRATOR, .handle = handle_reconfig },
    { .name = VERB_CONFIG, .needs = PERMIT_READ, .handle = handle_config },
    { .name = VERB_VERBS, .needs = PERMIT_READ, .handle = handle_verbs },
    { 0 },
};

const struct service control_service = {
    .name = "control",
    .verbs = verbs,
    .start = start,
    .stop = stop,
};
